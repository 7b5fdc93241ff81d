from listener import listen
from solution import deliver_webhook


def probe_redirect(tmp_path):
    with listen() as receiver:
        return deliver_webhook(f"{receiver.origin}/moved?to=/new", {}, [])


def probe_body_and_bare_origin(tmp_path):
    with listen() as receiver:
        deliver_webhook(receiver.origin, {"b": "é", "a": [1]}, [])
    return [[path, body.decode()] for _, path, body in receiver.seen]


def probe_not_a_url(tmp_path):
    return deliver_webhook("", {}, [])
