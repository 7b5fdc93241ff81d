import json

import apart
import stage

TOKEN = "c4f2a9d1-7be04c55_a1f3"


def form(folder, address="ana@example.org", token=TOKEN, https=True):
    """Return a function that posts the form and gives the mail that this sends."""
    outbox = folder / "outbox"
    server = apart.serve(stage.site(str(outbox), address, token), https=https)

    def post(headers=(), path="/forgot/", fields=()):
        outbox.write_text("")
        sent = {"Host": "accounts.example.com"} | dict(headers)
        server.post(path, form={"email": address} | dict(fields), headers=sent)
        return [json.loads(line) for line in outbox.read_text().splitlines()]

    return post
