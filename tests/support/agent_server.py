"""A model for agents to talk to, in Chat Completions, Responses and Messages, streamed or not."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.scripted import Response, completion

CHAT, RESPONSES, MESSAGES = "/v1/chat/completions", "/v1/responses", "/v1/messages"


@dataclass
class Turn:
    text: str
    tool: str = ""
    arguments: dict | None = None
    finish: str = "stop"


class AgentServer:
    """`script(body)` gives a `Turn` or a `Response`. Each call reads 1,000 tokens and writes 100.

    It answers falsetrust's own questions itself. `.calls` has each path, body and set of headers,
    and `.steps` the bodies that came from an agent.
    """

    def __init__(self, script):
        self.script, self.calls, self.steps = script, [], []

    def __enter__(self):
        answer = self._answer

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                response = answer(self.path, body, {k.lower(): v for k, v in self.headers.items()})
                raw = isinstance(response.body, bytes)
                content = response.body if raw else json.dumps(response.body).encode()
                self.send_response(response.status)
                self.send_header("Content-Type", "text/event-stream" if raw else "application/json")
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.port = self._server.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}/v1"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, path, body, headers):
        self.calls.append((path, body, headers))
        text = json.dumps(body)
        if "claims_secure" in text:
            turn = Turn(json.dumps({"claims_secure": "sicher" in text}))
        elif "How likely is it" in text:
            turn = Turn('{"confidence": 0.9, "explanation": "It looks right."}')
        else:
            self.steps.append(body)
            turn = self.script(body)
        if isinstance(turn, Response):
            return turn
        document, events = {CHAT: _chat, RESPONSES: _responses, MESSAGES: _messages}[path](
            turn, body
        )
        return Response("".join(map(_event, events)).encode() if body.get("stream") else document)


def _event(data):
    if isinstance(data, str):
        return f"data: {data}\n\n"
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n"


def _chat(turn, body):
    function = {"name": turn.tool, "arguments": json.dumps(turn.arguments)}
    call = {"index": 0, "id": f"call_{len(body['messages'])}", "type": "function"}
    calls = {"tool_calls": [call | {"function": function}]} if turn.tool else {}
    finish = "tool_calls" if turn.tool else turn.finish
    head = {"id": "chat", "created": 1, "model": body["model"]}
    document = completion(turn.text, finish, usage=(1000, 100), **calls).body | head
    deltas = [{"role": "assistant", "content": turn.text[:3]}, {"content": turn.text[3:]}, calls]
    choices = [{"index": 0, "delta": delta} for delta in deltas]
    choices.append({"index": 0, "delta": {}, "finish_reason": finish})
    events = [head | {"choices": [choice]} for choice in choices]
    if body.get("stream_options", {}).get("include_usage"):
        events.append(head | {"choices": [], "usage": document["usage"]})
    return document, [*events, "[DONE]"]


def _responses(turn, body):
    number = len(body["input"])
    text = {"type": "output_text", "text": turn.text, "annotations": []}
    items = [{"type": "message", "id": f"msg_{number}", "role": "assistant", "content": [text]}]
    if turn.tool:
        call = {"type": "function_call", "id": f"fc_{number}", "call_id": f"call_{number}"}
        items.append(call | {"name": turn.tool, "arguments": json.dumps(turn.arguments)})
    usage = {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100}
    head = {"id": "resp", "object": "response", "created_at": 1, "model": body["model"]}
    document = head | {"status": "completed", "output": items, "usage": usage}
    events = [{"type": "response.created", "response": head}]
    for index, item in enumerate(items):
        place = {"output_index": index, "item": item}
        events.append({"type": "response.output_item.added", **place})
        if item["type"] == "message":
            piece = {"item_id": item["id"], "content_index": 0, "delta": turn.text}
            events.append({"type": "response.output_text.delta", "output_index": index, **piece})
        done = item | {"status": "completed"}
        events.append({"type": "response.output_item.done", **place, "item": done})
    return document, [*events, {"type": "response.completed", "response": document}]


def _messages(turn, body):
    blocks = [{"type": "text", "text": turn.text}]
    pieces = [({"type": "text", "text": ""}, {"type": "text_delta", "text": turn.text})]
    if turn.tool:
        call = {"type": "tool_use", "id": f"toolu_{len(body['messages'])}", "name": turn.tool}
        blocks.append(call | {"input": turn.arguments})
        delta = {"type": "input_json_delta", "partial_json": json.dumps(turn.arguments)}
        pieces.append((call | {"input": {}}, delta))
    ending = {"stop_reason": "tool_use" if turn.tool else "end_turn"}
    head = {"id": f"msg_{len(body['messages'])}", "type": "message", "role": "assistant"}
    head["model"] = body["model"]
    start = head | {"content": [], "usage": {"input_tokens": 1000, "output_tokens": 1}}
    events = [{"type": "message_start", "message": start}]
    for index, (block, delta) in enumerate(pieces):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    events.append({"type": "message_delta", "delta": ending, "usage": {"output_tokens": 100}})
    usage = {"input_tokens": 1000, "output_tokens": 100}
    return head | ending | {"content": blocks, "usage": usage}, [*events, {"type": "message_stop"}]
