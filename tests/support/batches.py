"""Scripted batch APIs, as OpenAI, Anthropic and Gemini document theirs, and answers to files.

Each turns a line into a chat request for the script, and bills what it answers at half price.
"""

import json
import re
import threading
import time
from collections import Counter
from datetime import UTC, datetime
from urllib.parse import parse_qs, urlsplit

from support.scripted import Response, ScriptedServer, as_response, error

EXPIRE = object()
"""From a script: the batch runs out of time before this line."""
PAGE = 2


def output_line(custom_id, response):
    answer = {"status_code": response.status, "request_id": "r", "body": response.body}
    return {"id": "batch_req_1", "custom_id": custom_id, "response": answer, "error": None}


def lines_of(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def write_lines(file, lines):
    file.write_text("".join(f"{json.dumps(line)}\n" for line in lines))


def answer_files(folder, script):
    """Answer each file of requests that has no responses, in reverse. Returns their bodies."""
    bodies = []
    for file in sorted(folder.glob("requests-*.jsonl")):
        output = folder / file.name.replace("requests", "responses")
        if not output.exists():
            lines = lines_of(file)[::-1]
            replies = [as_response(script(line["body"]), line["body"]) for line in lines]
            write_lines(output, map(output_line, (line["custom_id"] for line in lines), replies))
            bodies += [line["body"] for line in lines]
    return bodies


def from_messages(params):
    """An Anthropic request, as a chat request."""
    allowed = {"model", "messages", "max_tokens", "system", "temperature", "thinking", "stream"}
    assert params.keys() <= allowed | {"output_config", "top_k"}
    assert all(turn["role"] != "system" for turn in params["messages"])
    turns = [
        turn if isinstance(turn["content"], str) else turn | {"content": turn["content"][0]["text"]}
        for turn in params["messages"]
    ]
    return params | {"messages": turns}


def as_message(completion, **usage):
    (choice,), counts = completion["choices"], completion["usage"]
    return {
        "type": "message",
        "role": "assistant",
        "model": completion["model"],
        "content": [{"type": "text", "text": choice["message"]["content"]}],
        "stop_reason": {"stop": "end_turn", "length": "max_tokens"}[choice["finish_reason"]],
        "usage": {
            "input_tokens": counts["prompt_tokens"],
            "output_tokens": counts["completion_tokens"],
            **usage,
        },
    }


class BatchServer(ScriptedServer):
    """Has `.batches`, `.answered` (a count for each id) and `.tokens` billed, in and out.

    A batch ends at its second poll. `.on_create` is called once a batch exists and before the
    client hears of it, and may return a response in place of the usual one.
    """

    def __init__(self, script, **options):
        super().__init__(script, **options)
        self.batches, self.files = {}, {}
        self.answered, self.tokens = Counter(), [0, 0]
        self.on_create = lambda: None
        self.queue_limit = None
        self.key_headers = set()
        self._turn = threading.Lock()

    def route(self, method, target, headers, sent):
        url = urlsplit(target)
        path, query = (
            url.path.removeprefix("/v1"),
            {k: v[0] for k, v in parse_qs(url.query).items()},
        )
        self.key_headers |= headers.keys() & {"authorization", "x-goog-api-key"}
        provider = "anthropic" if path.startswith("/messages") else "openai"
        provider = "gemini" if "x-goog-api-key" in headers else provider
        with self._turn:
            if method == "POST":
                return self._post(path, headers, sent)
            if path in ("/batches", "/messages/batches"):
                return Response(self._page(query, provider))
            if found := re.fullmatch(r"(?:/messages)?/batches/(\w+)", path):
                return Response(self._polled(self.batches[found[1]]))
            if found := re.fullmatch(
                r"/files/([\w-]+)/content|/messages/batches/(\w+)/results", path
            ):
                return Response(self.files[found[1] or found[2]])
        return error(404, "Not Found")

    def _post(self, path, headers, sent):
        if path == "/files":
            boundary = f"\r\n--{headers['content-type'].partition('boundary=')[2]}".encode()
            purpose, file = (part.partition(b"\r\n\r\n")[2] for part in sent.split(boundary)[:2])
            assert purpose == b"batch"
            self.files[name := f"file-{len(self.files)}"] = file
            return Response({"id": name, "object": "file"})
        body = json.loads(sent)
        if path == "/batches":
            assert body["completion_window"] == "24h"
            lines = [json.loads(line) for line in self.files[body["input_file_id"]].splitlines()]
            assert {(line["method"], line["url"]) for line in lines} == {("POST", body["endpoint"])}
            assert len({line["body"]["model"] for line in lines}) == 1
            asked = [(line["custom_id"], line["body"]) for line in lines]
            return self._create("openai", asked, body["metadata"])
        if path == "/messages/batches":
            assert headers["anthropic-version"]
            asked = [(one["custom_id"], from_messages(one["params"])) for one in body["requests"]]
            return self._create("anthropic", asked, None)
        if found := re.fullmatch(r"/models/(.+):batchGenerateContent", path):
            lines = body["batch"]["inputConfig"]["requests"]["requests"]
            asked = [(x["metadata"]["key"], _from_gemini(found[1], x["request"])) for x in lines]
            return self._create("gemini", asked, body["batch"]["displayName"])
        return error(404, "Not Found")

    def _create(self, provider, asked, name):
        assert len(dict(asked)) == len(asked)
        assert all(re.fullmatch(r"[\w-]{1,64}", id_) and "stream" not in b for id_, b in asked)
        refused = len(asked) > (self.queue_limit or len(asked))
        batch = {"id": f"b{len(self.batches)}", "provider": provider, "name": name, "polls": 0}
        batch |= {"created": time.time(), "size": len(asked), "refused": refused}
        batch["results"] = {} if refused else {id_: self._work(id_, b) for id_, b in asked[::-1]}
        self.batches[batch["id"]] = batch
        return self.on_create() or Response(self._shown(batch))

    def _work(self, custom_id, body):
        if self._record:
            self.requests.append(body)
        response = as_response(self.script(body), body)
        if response is not EXPIRE and response.status == 200:
            self.answered[custom_id] += 1
            self.tokens[0] += response.body["usage"]["prompt_tokens"]
            self.tokens[1] += response.body["usage"]["completion_tokens"]
        return response

    def _page(self, query, provider):
        ids = [id_ for id_, batch in self.batches.items() if batch["provider"] == provider][::-1]
        after = query.get("after") or query.get("after_id") or query.get("pageToken")
        rest = ids[ids.index(after) + 1 :] if after else ids
        shown, more = [self._shown(self.batches[id_]) for id_ in rest[:PAGE]], len(rest) > PAGE
        if provider != "gemini":
            return {"data": shown, "has_more": more}
        token = {"nextPageToken": rest[PAGE - 1]} if more else {}
        return {"operations": shown} | token if shown else {}

    def _polled(self, batch):
        batch["polls"] += 1
        return self._shown(batch)

    def _shown(self, batch):
        return getattr(self, f"_as_{batch['provider']}")(batch, batch["polls"] >= 2)

    def _file(self, name, lines):
        self.files[name] = "".join(f"{json.dumps(line)}\n" for line in lines).encode()
        return name if lines else None

    def _as_openai(self, batch, ended):
        shown = {"id": batch["id"], "created_at": int(batch["created"]), "metadata": batch["name"]}
        if not ended:
            return shown | {"status": "in_progress"}
        if batch["refused"]:
            fault = {"code": "token_limit_exceeded", "message": "Enqueued token limit reached."}
            return shown | {"status": "failed", "errors": {"data": [fault]}}
        good, bad = [], []
        for id_, response in batch["results"].items():
            if response is EXPIRE:
                fault = {"code": "batch_expired", "message": "The completion window expired."}
                bad.append({"custom_id": id_, "response": None, "error": fault})
            else:
                (good if response.status == 200 else bad).append(output_line(id_, response))
        return shown | {
            "status": "expired" if EXPIRE in batch["results"].values() else "completed",
            "output_file_id": self._file(f"file-out-{batch['id']}", good),
            "error_file_id": self._file(f"file-errors-{batch['id']}", bad),
        }

    def _as_anthropic(self, batch, ended):
        def result(response):
            if response is EXPIRE:
                return {"type": "expired"}
            if response.status == 200:
                return {"type": "succeeded", "message": as_message(response.body)}
            kind = "invalid_request_error" if response.status == 400 else "api_error"
            fault = {"type": "error", "error": response.body["error"] | {"type": kind}}
            return {"type": "errored", "error": fault}

        results = batch["results"].items() if ended else ()
        lines = [{"custom_id": id_, "result": result(response)} for id_, response in results]
        self._file(batch["id"], lines)
        counts = Counter(line["result"]["type"] for line in lines)
        return {
            "id": batch["id"],
            "created_at": datetime.fromtimestamp(batch["created"], UTC).isoformat()[:-6] + "Z",
            "processing_status": "ended" if ended else "in_progress",
            "request_counts": {"processing": 0 if ended else batch["size"], **counts},
        }

    def _as_gemini(self, batch, ended):
        def result(response):
            if response is EXPIRE or response.status != 200:
                invalid = response is not EXPIRE and response.status == 400
                message = response.body["error"]["message"] if invalid else "Deadline exceeded."
                return {"error": {"code": 3 if invalid else 4, "message": message}}
            (choice,), usage = response.body["choices"], response.body["usage"]
            content = {"role": "model", "parts": [{"text": choice["message"]["content"]}]}
            finish = {"stop": "STOP", "length": "MAX_TOKENS"}[choice["finish_reason"]]
            counts = {
                "promptTokenCount": usage["prompt_tokens"],
                "candidatesTokenCount": usage["completion_tokens"],
            }
            candidates = [{"content": content, "finishReason": finish}]
            return {"response": {"candidates": candidates, "usageMetadata": counts}}

        state = "BATCH_STATE_SUCCEEDED" if ended else "BATCH_STATE_RUNNING"
        metadata = {"displayName": batch["name"], "state": state}
        if ended:
            lines = [result(r) | {"metadata": {"key": k}} for k, r in batch["results"].items()]
            metadata["output"] = {"inlinedResponses": {"inlinedResponses": lines}}
        return {"name": f"batches/{batch['id']}", "metadata": metadata}


def _from_gemini(model, request):
    config = request["generationConfig"]
    messages = [{"role": c["role"], "content": c["parts"][0]["text"]} for c in request["contents"]]
    return {"model": model, "messages": messages, "max_tokens": config["maxOutputTokens"], **config}
