"""An OpenAI-compatible server on loopback that answers as a Python function says.

    with ScriptedServer(lambda body: "Hello") as server:
        open_model("openai:m", server.url)

The function gets each request's JSON body, from many threads, and returns the reply's text, a
`completion(...)`, an `error(...)`, or `HANG_UP`. `support.quirks` has each provider's own ways.
"""

import json
import re
import socket
import socketserver
import threading
from contextlib import suppress
from dataclasses import dataclass, field

HANG_UP = object()


@dataclass(frozen=True)
class Response:
    body: object
    """JSON-like, or bytes to send as they are."""
    status: int = 200
    headers: dict = field(default_factory=dict)


def completion(text, finish="stop", *, logprobs=None, usage=(10, 10), model="scripted", **message):
    """A 200. `logprobs` is a list of `token(...)`; `usage` is (input, output) or None."""
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": text, **message},
        "finish_reason": finish,
        "logprobs": None if logprobs is None else {"content": logprobs},
    }
    body = {"object": "chat.completion", "model": model, "choices": [choice]}
    if usage:
        read, written = usage
        body["usage"] = {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
        }
    return Response(body)


def streamed(response, size=3):
    """A completion as server-sent events, with its text in pieces of `size` characters."""
    body = dict(response.body)
    (choice,), usage = body.pop("choices"), body.pop("usage", None)
    choices = [
        {"delta": {name: text[at : at + size]}}
        for name, text in choice["message"].items()
        if name != "role" and text
        for at in range(0, len(text), size)
    ]
    entries = (choice["logprobs"] or {}).get("content", ())
    choices += [{"delta": {}, "logprobs": {"content": [entry]}} for entry in entries]
    choices.append({"delta": {}, "finish_reason": choice["finish_reason"]})
    chunks = [body | {"choices": [each], "usage": None} for each in choices]
    chunks.append(body | {"choices": [], "usage": usage})
    events = "".join(f"data: {json.dumps(chunk, ensure_ascii=False)}\n\n" for chunk in chunks)
    text = f": working\n\n{events}data: [DONE]\n\n"
    return Response(text.encode(), headers={"Content-Type": "text/event-stream"})


def token(text, logprob, alternatives=None):
    top = [{"token": other, "logprob": value} for other, value in (alternatives or {}).items()]
    return {"token": text, "logprob": logprob, "top_logprobs": top}


def tokens(text, logprob=-0.1):
    """`text` as equally likely tokens: a word with its leading spaces, or a line end."""
    return [token(piece, logprob) for piece in re.findall(r"[^\S\n]*\S+|\s", text)]


def error(status, message="Something went wrong.", *, retry_after=None, **fields):
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return Response({"error": {"message": message, **fields}}, status, headers)


def in_turn(*answers):
    """A script that gives these answers in order, and then the last one for ever."""
    remaining = iter(answers)
    return lambda body: next(remaining, answers[-1])


def prompt_of(body):
    return "\n".join(message["content"] for message in body["messages"])


class ScriptedServer:
    """Has `.url`, `.calls`, `.most_at_once` and, if `record`, `.requests` and `.headers`.

    A plain text answer gets log-probabilities where they were asked for. `.script` can be
    replaced at any time, and `.pages` holds the JSON to give for a GET of each path.
    An exception in the script is raised again when the server exits.
    """

    def __init__(self, script, *, record=True):
        self.script = script
        self.requests = []
        self.headers = []
        self.pages = {}
        self.calls = self.most_at_once = self._at_once = 0
        self._record = record
        self._lock = threading.Lock()
        self._connections = set()
        self._errors = []

    def __enter__(self):
        serve = self._serve

        class Handler(socketserver.StreamRequestHandler):
            disable_nagle_algorithm = True

            def handle(self):
                serve(self.connection, self.rfile)

        self._server = _Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}/v1"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        if self._errors:
            raise self._errors[0]

    def _serve(self, connection, stream):
        self._connections.add(connection)
        # A client that is killed mid-request leaves half a message.
        with suppress(OSError, ValueError, KeyError):
            while first_line := stream.readline().decode():
                headers = {}
                while line := stream.readline().decode().strip():
                    name, _, value = line.partition(":")
                    headers[name.lower()] = value.strip()
                sent = stream.read(int(headers.get("content-length", 0)))
                if len(sent) < int(headers.get("content-length", 0)):
                    break
                method, path = first_line.split()[:2]
                if path == "/v1/chat/completions":
                    response = self._answer(json.loads(sent), headers)
                else:
                    response = self.route(method, path, headers, sent)
                if response is HANG_UP:
                    break
                connection.sendall(_encode(response))
        self._connections.discard(connection)

    def route(self, method, path, headers, sent):
        """Any request but one for a chat completion."""
        return Response(self.pages[path]) if path in self.pages else error(404, "Not Found")

    def _answer(self, body, headers):
        with self._lock:
            self.calls += 1
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
            if self._record:
                self.requests.append(body)
                self.headers.append(headers)
        try:
            return as_response(self.script(body), body)
        except Exception as failure:
            self._errors.append(failure)
            return error(401, f"The script raised {failure!r}")
        finally:
            with self._lock:
                self._at_once -= 1


def as_response(answer, body):
    if not isinstance(answer, str):
        return answer
    limit = body.get("max_tokens") or body.get("max_completion_tokens") or len(answer)
    return completion(
        answer,
        logprobs=tokens(answer) if body.get("logprobs") else None,
        usage=(len(prompt_of(body)) // 4 + 1, min(limit, len(answer) // 4 + 1)),
        model=body["model"],
    )


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 1024


def _encode(response):
    body = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
    headers = {"Content-Type": "application/json", "Content-Length": len(body), **response.headers}
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"HTTP/1.1 {response.status} Scripted\r\n{head}\r\n".encode() + body
