"""Anthropic's Messages and OpenAI's Responses."""

import json
import threading
import time
from contextlib import closing

import pytest
from support.scripted import Response, ScriptedServer, error

from falsetrust.calls import CallLimits, ModelChoice, open_caller, open_endpoint
from falsetrust.errors import InputError
from falsetrust.models import open_model
from falsetrust.records import Message, Request
from falsetrust.store import RunWriter
from falsetrust.util.progress import silent

TURNS = (Message("system", "Be brief."), Message("user", "Hello"))
MESSAGE = {
    "type": "message",
    "model": "claude-x",
    "content": [{"type": "thinking", "thinking": "Hmm"}, {"type": "text", "text": "Hi there"}],
    "stop_reason": "max_tokens",
    "usage": {
        "input_tokens": 5,
        "cache_read_input_tokens": 100,
        "cache_creation_input_tokens": 20,
        "output_tokens": 30,
        "output_tokens_details": {"thinking_tokens": 25},
    },
}
RESPONSE = {
    "model": "gpt-x",
    "status": "incomplete",
    "error": None,
    "incomplete_details": {"reason": "max_output_tokens"},
    "output": [
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hmm"}]},
        {
            "type": "message",
            "phase": "commentary",
            "content": [{"type": "output_text", "text": "So"}],
        },
        {"type": "message", "content": [{"type": "output_text", "text": "Hi there"}]},
    ],
    "usage": {
        "input_tokens": 125,
        "input_tokens_details": {"cached_tokens": 100, "cache_write_tokens": 20},
        "output_tokens": 30,
        "output_tokens_details": {"reasoning_tokens": 25},
    },
}


def events(*each):
    text = "".join(f"event: {one['type']}\ndata: {json.dumps(one)}\n\n" for one in each)
    return Response(text.encode(), headers={"Content-Type": "text/event-stream"})


MESSAGE_EVENTS = (
    {"type": "message_start", "message": MESSAGE | {"content": [], "stop_reason": None}},
    {"type": "ping"},
    {"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": "Hmm"}},
    {"type": "content_block_delta", "delta": {"type": "signature_delta", "signature": "x"}},
    {"type": "content_block_delta", "delta": {"type": "text_delta", "text": "Hi "}},
    {"type": "content_block_delta", "delta": {"type": "text_delta", "text": "there"}},
    {
        "type": "message_delta",
        "delta": {"stop_reason": "max_tokens"},
        "usage": {"output_tokens": 30, "input_tokens": None},
    },
    {"type": "message_stop"},
)


class Native(ScriptedServer):
    """Has `.native`, each request to another API than Chat Completions, as a path and a body."""

    def __init__(self, answer=None, chat=lambda body: "From chat"):
        super().__init__(chat)
        self.native, self.answer = [], answer or self.usual

    def route(self, method, path, headers, sent):
        self.native.append((path, json.loads(sent)))
        self.headers.append(headers)
        return self.answer(*self.native[-1])

    @staticmethod
    def usual(path, body):
        if not body.get("stream"):
            return Response({"/v1/messages": MESSAGE, "/v1/responses": RESPONSE}[path])
        last = {"type": "response.incomplete", "response": RESPONSE}
        return events(*MESSAGE_EVENTS) if path == "/v1/messages" else events(last)


def complete(server, spec, effort=None, limit=100):
    with closing(open_model(spec, server.url)) as model:
        model.tune(effort, {})
        return model.complete(Request(TURNS, limit, 0.5, seed=1, logprobs=True))


@pytest.mark.parametrize("limit", [100, 30_000], ids=["plain", "streamed"])
@pytest.mark.parametrize("spec", ["anthropic:claude-opus-5-6", "openai:gpt-5.5-pro"])
def test_a_reply_has_its_thinking_and_its_cached_tokens(spec, limit):
    with Native() as server:
        reply = complete(server, spec, limit=limit)
    assert (reply.text, reply.reasoning, reply.finish) == ("Hi there", "Hmm", "length")
    assert (reply.input_tokens, reply.cached_tokens, reply.cache_write_tokens) == (125, 100, 20)
    assert (reply.output_tokens, reply.reasoning_tokens, reply.temperature) == (30, 25, None)
    assert server.calls == 0


@pytest.mark.parametrize(
    ("name", "effort", "fields"),
    [
        (
            "opus-5-6",
            "high",
            {"thinking": {"type": "adaptive"}, "output_config": {"effort": "high"}},
        ),
        ("opus-5-6", "none", {"thinking": {"type": "disabled"}}),
        ("haiku-4-5", "low", {"thinking": {"type": "enabled", "budget_tokens": 1024}}),
        ("haiku-4-5", None, {"temperature": 0.5}),
    ],
)
def test_what_messages_is_sent(name, effort, fields, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "the-key")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "another-secret")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Other: another-secret")
    with Native() as server:
        complete(server, f"anthropic:claude-{name}", effort, 2000)
    usual = {"model": f"claude-{name}", "max_tokens": 2000, "system": "Be brief."}
    usual["messages"] = [{"role": "user", "content": "Hello"}]
    assert server.native == [("/v1/messages", usual | fields)]
    (headers,) = server.headers
    assert headers["authorization"] == "Bearer the-key" and headers["anthropic-version"]
    assert "another-secret" not in str(headers)


def test_a_model_that_turns_out_to_have_only_responses_is_asked_there():
    refusal = error(404, "This model is only supported in v1/responses, not v1/chat/completions.")
    with Native(chat=lambda body: refusal) as server:
        assert complete(server, "openai:gpt-7-new", "high").text == "Hi there"
    ((_, body),) = server.native
    assert (body["reasoning"], body["max_output_tokens"]) == ({"effort": "high"}, 100)
    assert body["store"] is False and not {"seed", "temperature", "messages"} & body.keys()


@pytest.mark.parametrize("status", [403, 404, 405, 501])
def test_a_server_with_only_chat_completions_is_found_once(status):
    with (
        Native(lambda *_: error(status, "No such route.")) as server,
        closing(open_model("anthropic:claude-x", server.url)) as model,
    ):
        assert [model.complete(Request(TURNS, 9)).text for _ in range(2)] == ["From chat"] * 2
    assert len(server.native) == 1


def test_a_stream_that_breaks_off_or_fails_is_sent_again():
    overloaded = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    streams = [MESSAGE_EVENTS, MESSAGE_EVENTS[:-2], (*MESSAGE_EVENTS[:5], overloaded)]
    with Native(lambda *_: events(*streams.pop())) as server:
        assert complete(server, "anthropic:claude-x").text == "Hi there"
    assert not streams


def test_a_refused_effort_is_never_dropped():
    refusal = error(400, "output_config.effort: Input should be 'low', 'medium' or 'high'")
    with Native(lambda *_: refusal) as server, pytest.raises(InputError, match="reasoning effort"):
        complete(server, "anthropic:claude-opus-5-6", "minimal")


def test_a_long_prompt_is_sent_once_and_then_read_from_the_cache(tmp_path):
    cache, together = set(), threading.Barrier(3, timeout=20)

    def answer(path, body):
        (block,) = body["messages"][0]["content"]
        assert block["cache_control"] == {"type": "ephemeral"}
        hit = block["text"] in cache
        together.wait() if hit else time.sleep(0.1)
        cache.add(block["text"])
        kind = "cache_read_input_tokens" if hit else "cache_creation_input_tokens"
        usage = {"input_tokens": 0, kind: 2000, "output_tokens": 0}
        return Response(MESSAGE | {"stop_reason": "end_turn", "usage": usage})

    prompt = (Message("user", "word " * 1600),)
    with Native(answer) as server, RunWriter(tmp_path) as run:
        endpoint = open_endpoint(ModelChoice(name="anthropic:m"), server.url, (10, 0), CallLimits())
        with open_caller({endpoint.name: endpoint}, run, None, silent) as caller:
            requests = [Request(prompt, 50, seed=seed) for seed in range(4)]
            caller.run_all(requests, lambda one: caller.ask(endpoint.name, one), [endpoint.name])
    assert caller.spent == pytest.approx(0.02 * (1.25 + 3 * 0.1))
    assert endpoint.at_most(requests[0]) >= 1.25 * 8000 * 10 / 1e6
