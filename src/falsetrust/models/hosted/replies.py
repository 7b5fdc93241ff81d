"""Read a chat completion, as loosely as servers write it."""

import codecs
import json
import math
import re
from collections.abc import Callable, Iterator
from typing import Any

from falsetrust.models.hosted.faults import Fault, FaultKind, read_fault
from falsetrust.records import Finish, Reply, Token
from falsetrust.util.reasoning import split_reasoning

_PLACEHOLDER = -9999
_CUT_OFF = re.compile("length|max_tokens|context_window")
_FILTERED = re.compile("filter|safety|recitation|blocklist|prohibited|spii")
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")


def read_reply(
    body: str, temperature: float | None, translate: Callable[[Any], Any] = lambda same: same
) -> Reply:
    """Raises `Fault` for an error inside a 200, and for anything but a completion."""
    try:
        document = json.loads(body)
        document = translate(document) if isinstance(document, dict) else document
        if _holds_error(document):
            raise read_fault(200, body, {})
        return _reply(document, temperature)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Fault(
            FaultKind.TRANSIENT, f"not a chat completion: {body}", maybe_billed=True
        ) from None


def join_stream(events: str) -> str:
    """The completion that server-sent events spell, as a plain call would have returned it."""
    document: dict[str, Any] = {}
    parts: dict[str, list[str]] = {"content": [], "reasoning": [], "refusal": []}
    logprobs: list[Any] = []
    finish, done = None, False
    try:
        for data in re.findall(r"^data:(.*)", events, re.MULTILINE):
            if done := data.strip() == "[DONE]":
                break
            chunk = json.loads(data)
            choice = (chunk.get("choices") or [{}])[0]
            if chunk.get("error") or choice.get("error"):
                return str(data)
            document |= {name: value for name, value in chunk.items() if value}
            delta = choice.get("delta") or {}
            parts["content"].append(_text(delta.get("content")))
            parts["reasoning"].append(_reasoning(delta) or _thinking(delta.get("content")))
            parts["refusal"].append(_text(delta.get("refusal")))
            logprobs += (choice.get("logprobs") or {}).get("content") or ()
            finish = choice.get("finish_reason") or finish
    except (ValueError, LookupError, TypeError, AttributeError):
        finish, done = None, False
    if not (finish or (done and parts["content"])):
        raise Fault(FaultKind.TRANSIENT, "the reply broke off", maybe_billed=True)
    message = {name: "".join(pieces) for name, pieces in parts.items()}
    choice = {"message": message, "finish_reason": finish, "logprobs": {"content": logprobs}}
    return json.dumps(document | {"choices": [choice]})


def _holds_error(document: Any) -> bool:
    if isinstance(document, list):
        document = document[0]
    if document.get("error"):
        return True
    choice = document["choices"][0]
    return bool(choice.get("error")) or choice.get("finish_reason") in _BROKEN_OFF


def _reply(document: dict[str, Any], temperature: float | None) -> Reply:
    choice = document["choices"][0]
    message = choice.get("message") or {}
    inline_reasoning, answer = split_reasoning(_text(message.get("content")))
    refusal = _text(message.get("refusal"))
    usage = document.get("usage") or {}
    input_tokens, output_tokens, reasoning_tokens = _usage(usage)
    return Reply(
        text=answer or refusal,
        finish="refusal" if refusal else _finish(str(choice.get("finish_reason")).lower()),
        reasoning=_reasoning(message) or inline_reasoning or _thinking(message.get("content")),
        tokens=_tokens(choice.get("logprobs")),
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        temperature=temperature,
        model_version=_text(document.get("model")),
        reasoning_tokens=reasoning_tokens,
        cost=_cost(usage),
        cached_tokens=_count(usage.get("prompt_tokens_details"), "cached_tokens"),
        cache_write_tokens=_count(usage.get("prompt_tokens_details"), "cache_write_tokens"),
        upstream=_text(document.get("provider")),
    )


def _reasoning(message: dict[str, Any]) -> str:
    return _text(message.get("reasoning_content") or message.get("reasoning"))


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(_text(part.get("text")) for part in content if part.get("type") == "text")
    # JSON can spell half of a surrogate pair, which no file or database will take.
    return content.encode(errors="replace").decode() if isinstance(content, str) else ""


def _thinking(content: Any) -> str:
    parts = content if isinstance(content, list) else []
    return "".join(_text(part.get("thinking")) for part in parts)


def _finish(reason: str) -> Finish:
    if reason == "refusal":
        return "refusal"
    if _FILTERED.search(reason):
        return "filtered"
    return "length" if _CUT_OFF.search(reason) else "stop"


def _usage(usage: dict[str, Any]) -> tuple[int | None, int | None, int | None]:
    """Tokens read, tokens written, and how many of those were reasoning."""
    read, written, total = (
        _count(usage, f"{name}_tokens") for name in ("prompt", "completion", "total")
    )
    thought = _count(usage.get("completion_tokens_details"), "reasoning_tokens")
    if not read:
        # No prompt is empty, so zeros stand for counts that the server does not keep.
        return None, written or None, thought
    if total is not None and total >= read:
        # Gemini counts its thinking in the total alone, and bills it as output.
        if written is not None and total - read > written:
            thought = thought or total - read - written
        written = max(written or 0, total - read)
    return read, written, thought


def _count(counts: Any, name: str) -> int | None:
    count = counts.get(name) if isinstance(counts, dict) else None
    return count if isinstance(count, int) and count >= 0 else None


def _cost(usage: dict[str, Any]) -> float | None:
    """None for zero too, which is what a server that keeps no accounts would send."""
    amounts = [usage.get("cost")]
    if usage.get("is_byok"):
        # With the user's own key at the host, OpenRouter's `cost` is only its fee.
        amounts.append((usage.get("cost_details") or {}).get("upstream_inference_cost"))
    known = [each for each in amounts if isinstance(each, int | float) and 0 <= each < math.inf]
    return (float(sum(known)) or None) if len(known) == len(amounts) else None


def _tokens(logprobs: Any) -> tuple[Token, ...]:
    """Absent or malformed log-probabilities cost only the signals that need them."""
    try:
        return tuple(_each_token(logprobs["content"]))
    except (ValueError, LookupError, TypeError, AttributeError):
        return ()


def _each_token(entries: list[dict[str, Any]]) -> Iterator[Token]:
    # A character can span tokens, and then only their bytes spell it.
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    for entry in entries:
        spelling = entry.get("bytes")
        alternatives = tuple(
            (_text(other["token"]), logprob)
            for other in entry.get("top_logprobs") or ()
            if (logprob := _logprob(other)) is not None
        )
        is_spelled = spelling and isinstance(spelling, list)
        text = decoder.decode(bytes(spelling or ())) if is_spelled else _text(entry["token"])
        yield Token(text, _logprob(entry), alternatives)


def _logprob(entry: dict[str, Any]) -> float | None:
    value = entry.get("logprob")
    # Rounding can lift a certain token a little above zero.
    if isinstance(value, int | float) and _PLACEHOLDER < value < 1e-3:
        return min(float(value), 0.0)
    return None
