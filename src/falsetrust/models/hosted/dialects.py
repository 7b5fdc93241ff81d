"""The APIs that a call can be spoken in. Each translates to and from Chat Completions."""

import json
import re
from collections.abc import Iterator
from typing import Any

from falsetrust.models.hosted.faults import Fault, FaultKind
from falsetrust.models.hosted.parameters import Body, limit_of
from falsetrust.models.hosted.replies import join_stream

_THINKING_BUDGETS = {"none": 0, "minimal": 1024, "low": 1024, "medium": 8192}
_HIGHEST_BUDGET = 24_576
# These take a number of tokens to think in, where later models take an effort.
_BUDGETED = re.compile(r"claude-(3|[a-z]+-4([-.][015])?($|-\d{8}|@|-latest))|gemini-2\.5")


class Dialect:
    """Chat Completions itself."""

    path = "/chat/completions"
    sdk = "openai"

    def request(self, body: Body) -> Body:
        return body

    def cached(self, wire: Body) -> Body:
        """The request, asking that its prompt be cached where that must be asked for."""
        return wire

    def completion(self, document: Any) -> Any:
        """The reply as a chat completion. Anything but a reply is left as it is."""
        return document

    def join(self, events: str) -> str:
        """The reply that server-sent events spell, as a plain call would have returned it."""
        return join_stream(events)


class Messages(Dialect):
    """Anthropic's. Its SDK's base URL is given with `/v1`, as OpenAI's is."""

    path = "/messages"
    sdk = "anthropic"

    def request(self, body: Body) -> Body:
        system, turns = _split_system(body)
        wire = _kept(body, "model", "temperature", "stream") | {"max_tokens": limit_of(body)}
        wire |= {"messages": turns} | ({"system": system} if system else {})
        effort = body.get("reasoning_effort")
        if effort == "none":
            wire["thinking"] = {"type": "disabled"}
        elif effort and _BUDGETED.search(body["model"]):
            budget = min(_THINKING_BUDGETS.get(effort, _HIGHEST_BUDGET), limit_of(body) - 1)
            wire["thinking"] = {"type": "enabled", "budget_tokens": budget}
        elif effort:
            wire |= {"thinking": {"type": "adaptive"}, "output_config": {"effort": effort}}
        return wire

    def cached(self, wire: Body) -> Body:
        *earlier, last = wire["messages"]
        block = {"type": "text", "text": last["content"], "cache_control": {"type": "ephemeral"}}
        return wire | {"messages": [*earlier, last | {"content": [block]}]}

    def completion(self, document: Any) -> Any:
        if document.get("type") != "message":
            return document
        blocks, usage = document["content"], document.get("usage") or {}
        cached = usage.get("cache_read_input_tokens") or 0
        stored = usage.get("cache_creation_input_tokens") or 0
        return _completion(
            document.get("model"),
            _joined(blocks, "text", "text"),
            _joined(blocks, "thinking", "thinking"),
            document.get("stop_reason"),
            # Its count of the input leaves out what went through the cache.
            read=(usage.get("input_tokens") or 0) + cached + stored,
            written=usage.get("output_tokens"),
            thought=(usage.get("output_tokens_details") or {}).get("thinking_tokens"),
            cache={"cached_tokens": cached, "cache_write_tokens": stored},
        )

    def join(self, events: str) -> str:
        message: dict[str, Any] = {"usage": {}}
        parts: dict[str, list[str]] = {"text": [], "thinking": []}
        for event in _each_event(events):
            match event:
                case {"type": "error"}:
                    return json.dumps(event)
                case {"type": "message_start", "message": dict(start)}:
                    message |= start
                case {"type": "content_block_delta", "delta": dict(delta)}:
                    for name, pieces in parts.items():
                        pieces.append(str(delta.get(name, "")))
                case {"type": "message_delta", "delta": dict(delta), "usage": dict(usage)}:
                    counted = {name: count for name, count in usage.items() if count is not None}
                    message |= delta | {"usage": (message["usage"] or {}) | counted}
                case {"type": "message_stop"}:
                    blocks = [{"type": name, name: "".join(parts[name])} for name in parts]
                    return json.dumps(message | {"type": "message", "content": blocks})
        return join_stream(events)


class Responses(Dialect):
    """OpenAI's, for the models that have no other."""

    path = "/responses"

    def request(self, body: Body) -> Body:
        wire = _kept(body, "model", "temperature", "stream", "service_tier", "safety_identifier")
        wire |= {"input": body["messages"], "max_output_tokens": limit_of(body), "store": False}
        if body.get("logprobs"):
            wire |= {"include": ["message.output_text.logprobs"], **_kept(body, "top_logprobs")}
        if effort := body.get("reasoning_effort"):
            wire["reasoning"] = {"effort": effort}
        return wire

    def completion(self, document: Any) -> Any:
        if document.get("error") or "output" not in document:
            return document
        items, usage = document["output"], document.get("usage") or {}
        # What a model says on its way to an answer is not the answer.
        said = [i for i in items if i["type"] == "message" and i.get("phase") != "commentary"]
        parts = [part for item in said for part in item["content"]]
        summaries = [part for item in items for part in item.get("summary") or ()]
        cause = (document.get("incomplete_details") or {}).get("reason")
        finishes = {"max_output_tokens": "length", "content_filter": "content_filter"}
        completion = _completion(
            document.get("model"),
            _joined(parts, "output_text", "text"),
            _joined(summaries, "summary_text", "text"),
            "stop" if document.get("status") == "completed" else finishes.get(str(cause), "error"),
            read=usage.get("input_tokens"),
            written=usage.get("output_tokens"),
            thought=(usage.get("output_tokens_details") or {}).get("reasoning_tokens"),
            cache=usage.get("input_tokens_details"),
        )
        (choice,) = completion["choices"]
        choice["message"]["refusal"] = _joined(parts, "refusal", "refusal")
        choice["logprobs"] = {"content": [one for p in parts for one in p.get("logprobs") or ()]}
        return completion

    def join(self, events: str) -> str:
        for event in _each_event(events):
            match event:
                case {"type": "response.completed" | "response.incomplete" | "response.failed"}:
                    return json.dumps(event.get("response"))
                case {"type": "error"}:
                    return json.dumps({"error": event.get("error") or event})
        return join_stream(events)


class GenerateContent(Dialect):
    """Gemini's, which its batches take."""

    def request(self, body: Body) -> Body:
        system, turns = _split_system(body)
        config = _kept(body, "temperature") | {"maxOutputTokens": limit_of(body)}
        if effort := body.get("reasoning_effort"):
            config["thinkingConfig"] = (
                {"thinkingBudget": _THINKING_BUDGETS.get(effort, _HIGHEST_BUDGET)}
                if effort == "none" or _BUDGETED.search(body["model"])
                else {"thinkingLevel": effort.upper()}
            )
        roles = {"user": "user", "assistant": "model"}
        contents = [{"role": roles[t["role"]], "parts": [{"text": t["content"]}]} for t in turns]
        wire: Body = {"contents": contents, "generationConfig": config}
        return wire | ({"systemInstruction": {"parts": [{"text": system}]}} if system else {})

    def completion(self, document: Any) -> Any:
        blocked = (document.get("promptFeedback") or {}).get("blockReason")
        if not (blocked or document.get("candidates")):
            return document
        (candidate,) = document.get("candidates") or [{"finishReason": "SAFETY"}]
        parts = (candidate.get("content") or {}).get("parts") or ()
        usage = document.get("usageMetadata") or {}
        thought = usage.get("thoughtsTokenCount", 0)
        return _completion(
            document.get("modelVersion"),
            "".join(part.get("text", "") for part in parts if not part.get("thought")),
            "".join(part.get("text", "") for part in parts if part.get("thought")),
            candidate.get("finishReason"),
            read=usage.get("promptTokenCount"),
            written=usage.get("candidatesTokenCount", 0) + thought if usage else None,
            thought=thought,
            cache={"cached_tokens": usage.get("cachedContentTokenCount")},
        )


CHAT, MESSAGES, RESPONSES, GENERATE_CONTENT = Dialect(), Messages(), Responses(), GenerateContent()


def _completion(
    model: object,
    text: str,
    reasoning: str,
    finish: object,
    *,
    read: object,
    written: object,
    thought: object,
    cache: object,
) -> dict[str, Any]:
    message = {"content": text, "reasoning": reasoning}
    return {
        "model": model,
        "choices": [{"message": message, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": read,
            "completion_tokens": written,
            "prompt_tokens_details": cache,
            "completion_tokens_details": {"reasoning_tokens": thought},
        },
    }


def _kept(body: Body, *names: str) -> Body:
    return {name: body[name] for name in names if name in body}


def _split_system(body: Body) -> tuple[str, list[Body]]:
    system = "\n\n".join(each["content"] for each in body["messages"] if each["role"] == "system")
    return system, [each for each in body["messages"] if each["role"] != "system"]


def _joined(parts: list[dict[str, Any]], kind: str, field: str) -> str:
    return "".join(part[field] for part in parts if part["type"] == kind)


def _each_event(events: str) -> Iterator[dict[str, Any]]:
    for data in re.findall(r"^data: ?(\{.*)", events, re.MULTILINE):
        try:
            yield json.loads(data)
        except ValueError:
            raise Fault(FaultKind.TRANSIENT, "the reply broke off", maybe_billed=True) from None
