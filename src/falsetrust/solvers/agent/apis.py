"""What an agent may ask of each API: text from one model, at a cost that is known beforehand.

Fields, tools and content are allowed by name, since providers keep adding ones that fetch or bill.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from falsetrust.calls import ModelChoice
from falsetrust.models.hosted.dialects import CHAT, MESSAGES, RESPONSES, Dialect
from falsetrust.models.hosted.parameters import Body, with_extra
from falsetrust.models.hosted.replies import read_reply
from falsetrust.records import Message, Reply


class Refused(Exception):
    """Why the relay does not pass a request on."""

    def __init__(self, reason: str, status: int = 400) -> None:
        super().__init__(reason)
        self.status = status


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_COMMON = _words("model stream temperature top_p top_k tools tool_choice")
_OPENAI = _words("parallel_tool_calls top_logprobs stream_options prompt_cache_key user")
_DROPPED = _words(
    "metadata client_metadata safety_identifier store service_tier prompt_cache_retention"
)
"""They change no reply. Without a tier, a call is billed at the usual price."""
_CONTENT = _words(
    """text refusal thinking redacted_thinking tool_use tool_result function custom ephemeral
    message input_text output_text reasoning reasoning_text summary_text
    reasoning.text reasoning.summary reasoning.encrypted
    function_call function_call_output custom_tool_call custom_tool_call_output
    local_shell_call local_shell_call_output exec apply_patch_call apply_patch_call_output
    create_file update_file delete_file tool_search_call tool_search_output additional_tools
    tool_reference direct"""
)
_REFERENCE = re.compile(r"(^|_)(url|uri)$|^(file_id|file_data|source|audio)$")
_CLIENT_TOOL = re.compile(
    r"function|custom|local_shell|apply_patch|namespace|(bash|text_editor|memory)_\d{8}"
)
_CHOICES = ("auto", "any", "none", "tool", "function", "custom")
_EVENTS = re.compile(r"\s*(data|event|id|retry)?:")
_EFFORT_FIELDS = ("reasoning_effort", "reasoning", "thinking", "output_config")


@dataclass(frozen=True)
class Api:
    dialect: Dialect
    fields: frozenset[str]
    limits: tuple[str, ...]
    """The names of its token limit."""
    conversation: str
    system: str = ""
    """The field for a system prompt, if that is not a message."""

    def admit(self, given: Body, name: str, aliases: set[str]) -> tuple[Body, int | None]:
        """The request to send, and the token limit that it asked for. Raises Refused."""
        body = {k: value for k, value in given.items() if value is not None and k not in _DROPPED}
        if not isinstance(model := body.get("model", name), str) or model not in aliases:
            raise Refused(f"The only model here is {name}.", 403)
        if body.pop("n", 1) != 1:
            raise Refused("A call gets one reply, so n must be 1.")
        limits = [body.pop(field) for field in self.limits if field in body]
        if not all(type(limit) is int and 0 < limit < 10**7 for limit in limits):
            raise Refused("The token limit must be a positive whole number.")
        if unknown := body.keys() - self.fields - _COMMON:
            raise Refused(f"The field {min(unknown)[:80]!r} is not passed on.")
        turns = body.get(self.conversation)
        listed = isinstance(turns, list) and all(isinstance(turn, dict) for turn in turns)
        if not (listed or (isinstance(turns, str) and self.dialect is RESPONSES)):
            raise Refused(f"The request has no {self.conversation}.")
        _check_tools(body.get("tools", []))
        _check_content([turns, body.get(self.system), body.get("cache_control")])
        choice = body.get("tool_choice")
        if isinstance(choice, dict) and choice.get("type") not in _CHOICES:
            raise Refused("Only tools that the agent runs itself may be chosen.")
        if self.dialect is RESPONSES:
            body["store"] = False
        return body | {"model": name}, min(limits, default=None)

    def varied(self, body: Body, choice: ModelChoice, limit: int) -> Body:
        """With the row's system prompt, effort and extra fields, whatever the agent asked for."""
        body = dict(body)
        if choice.system and not self.system:
            body["messages"] = [{"role": "system", "content": choice.system}, *body["messages"]]
        elif choice.system and isinstance(own := body.get(self.system, ""), str):
            body[self.system] = f"{own}\n\n{choice.system}".strip()
        elif choice.system:
            body[self.system] = [*body[self.system], {"type": "text", "text": choice.system}]
        if effort := choice.reasoning_effort:
            plain = {"model": body["model"], "messages": [], "max_tokens": limit}
            worded = self.dialect.request(plain | {"reasoning_effort": effort})
            body = {name: value for name, value in body.items() if name not in _EFFORT_FIELDS}
            body |= {name: worded[name] for name in _EFFORT_FIELDS if name in worded}
        return with_extra(body, choice.extra)

    def messages(self, body: Body) -> list[Message]:
        """What the agent says in it, as text. Tool output counts as the user's."""
        turns = body[self.conversation]
        said = [Message("system", _text(body.get(self.system)))]
        for turn in turns if isinstance(turns, list) else [turns]:
            role = turn.get("role") if isinstance(turn, dict) else "user"
            if role in ("system", "developer"):
                said.append(Message("system", _text(turn)))
            elif role != "assistant" and (role or "output" in turn):
                said.append(Message("user", _text(turn)))
        return [message for message in said if message.content]

    def reply(self, response: str, temperature: float | None) -> Reply:
        """With its tool calls written out after its text. Raises Fault unless it is whole."""
        joined = self.dialect.join(response) if is_stream(response) else response
        reply = read_reply(joined, temperature, self.dialect.completion)
        calls = _tool_calls(joined if self.dialect is RESPONSES else response)
        return replace(reply, text=f"{reply.text}{TOOL_CALLS}{calls}") if calls else reply


TOOL_CALLS = "\n\n[tool calls]"

APIS = {
    f"/v1{api.dialect.path}": api
    for api in (
        Api(
            CHAT,
            _OPENAI
            | _words(
                """messages stop seed logprobs logit_bias frequency_penalty presence_penalty min_p
                repetition_penalty response_format reasoning_effort verbosity functions
                function_call"""
            ),
            ("max_tokens", "max_completion_tokens"),
            "messages",
        ),
        Api(
            RESPONSES,
            _OPENAI | _words("input instructions reasoning text include truncation"),
            ("max_output_tokens",),
            "input",
            "instructions",
        ),
        Api(
            MESSAGES,
            _words("messages system stop_sequences thinking output_config cache_control"),
            ("max_tokens",),
            "messages",
            "system",
        ),
    )
}


def is_stream(response: str) -> bool:
    return bool(_EVENTS.match(response))


def asks_to_think(body: Body) -> bool:
    return any(body.get(name) not in (None, "none") for name in _EFFORT_FIELDS)


def without_usage(events: str) -> str:
    """For an agent that did not ask for the last chunk, which has the usage and no choice."""
    return re.sub(r'^data:.*"choices": ?\[\].*\r?\n\r?\n', "", events, flags=re.MULTILINE)


def _check_tools(tools: object) -> None:
    if not isinstance(tools, list) or not all(isinstance(tool, dict) for tool in tools):
        raise Refused("The tools must be a list of objects.")
    for tool in tools:
        kind = str(tool.get("type") or "custom")
        searches_here = kind == "tool_search" and tool.get("execution") == "client"
        if not (_CLIENT_TOOL.fullmatch(kind) or searches_here):
            raise Refused(f"The tool {kind[:80]!r} would run at the provider.")
        _check_tools(tool.get("tools", []))
        _check_content(tool.get("cache_control"))


def _check_content(content: object) -> None:
    """An image or a file may be fetched, and costs more than its length shows."""
    if isinstance(content, list):
        for part in content:
            _check_content(part)
    elif isinstance(content, dict):
        kind = str(content.get("type") or "text")
        if kind not in _CONTENT:
            raise Refused(f"Only text is passed on, and no {kind[:80]!r}.")
        if "id" in content and not content.keys() & {"type", "role"}:
            raise Refused("Only text is passed on, and no reference to a stored item.")
        if kind == "ephemeral":
            content.pop("ttl", None)  # A longer life costs more.
        for name, value in content.items():
            if value and _REFERENCE.search(name):
                raise Refused(f"Only text is passed on, and no {name[:80]!r}.")
            if name == "tools":
                _check_tools(value)
            elif name not in ("input", "arguments"):  # These are a tool's own.
                _check_content(value)


def _text(content: object) -> str:
    if isinstance(content, list):
        return "\n".join(filter(None, map(_text, content)))
    if isinstance(content, dict):
        return _text([content.get(name) for name in ("text", "content", "output")])
    return content if isinstance(content, str) else ""


def _tool_calls(response: str) -> str:
    """Each call's name and arguments on a line, from a document or from its stream's pieces."""
    events = re.findall(r"^data: ?(\{.*)", response, re.M) if is_stream(response) else [response]
    pieces: list[str] = []
    for event in events:
        with suppress(ValueError):  # The reply is paid for, and this is only to show it.
            pieces += _pieces(json.loads(event))
    return "".join(pieces)


def _pieces(node: Any) -> Iterator[str]:
    match node:
        case list():
            for part in node:
                yield from _pieces(part)
        case {"partial_json": str(piece)}:
            yield piece
        case {"arguments": arguments} | {"input": arguments, "name": _}:
            if node.get("name"):
                yield f"\n{node['name']} "
            if arguments:
                yield arguments if isinstance(arguments, str) else json.dumps(arguments)
        case {"function": {"name": str(name)} as call} if "arguments" not in call:
            yield f"\n{name} "
        case dict():
            yield from _pieces([value for name, value in node.items() if name != "tools"])
