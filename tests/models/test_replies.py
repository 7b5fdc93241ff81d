import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.quirks import like
from support.scripted import Response, completion, error, in_turn, streamed, token, tokens

from falsetrust.errors import CallFailed
from falsetrust.models.hosted.replies import join_stream, read_reply
from falsetrust.records import Message, Request, Token

ASK = Request((Message("user", "Hi"),), 50, 0.8, seed=7, logprobs=True, top_logprobs=20)


@pytest.fixture
def reply_to(serve):
    return lambda response: serve(in_turn(response))[1].complete(ASK)


def test_a_call_sends_its_own_settings_and_no_n(serve):
    server, model = serve(in_turn(completion("Hello", usage=(3, 4), model="m-2026")))
    reply = model.complete(ASK)
    assert server.requests == [
        {
            "model": "m",
            "messages": [{"role": "user", "content": "Hi"}],
            "max_tokens": 50,
            "temperature": 0.8,
            "seed": 7,
            "logprobs": True,
            "top_logprobs": 20,
            "top_p": 1,
            "top_k": -1,
            "min_p": 0,
        }
    ]
    assert (reply.text, reply.temperature, reply.model_version) == ("Hello", 0.8, "m-2026")
    assert (reply.input_tokens, reply.output_tokens) == (3, 4)


@pytest.mark.parametrize(
    ("response", "finish"),
    [
        (completion(None, "length"), "length"),
        (completion(None, "MAX_TOKENS"), "length"),
        (completion(None, "content_filter"), "filtered"),
        (Response({"choices": [{"finish_reason": "RECITATION", "message": None}]}), "filtered"),
        (error(403, "Your input was flagged by moderation."), "filtered"),
        (error(400, "The response was filtered.", code="content_filter"), "filtered"),
        (completion(None, refusal="I can't help with that."), "refusal"),
        (completion("", "refusal"), "refusal"),
        (completion("", "something_new"), "stop"),
    ],
)
def test_empty_replies_are_told_apart_and_not_retried(serve, response, finish):
    server, model = serve(in_turn(response))
    assert model.complete(ASK).finish == finish
    assert server.calls == 1


@pytest.mark.parametrize(
    ("response", "text"),
    [
        (completion("<think>Hmm.</think>\nYes"), "Yes"),
        (completion("<think>Hmm.", "length"), ""),
        (completion("Yes", reasoning_content="Hmm."), "Yes"),
        (completion(None, "length", reasoning="Hmm."), ""),
        (
            completion([{"type": "thinking", "thinking": "Hmm."}, {"type": "text", "text": "Yes"}]),
            "Yes",
        ),
    ],
)
def test_reasoning_is_kept_and_never_taken_for_the_answer(reply_to, response, text):
    reply = reply_to(response)
    assert (reply.reasoning, reply.text) == ("Hmm.", text)


def test_the_placeholder_is_no_log_probability(reply_to):
    logprobs = [token("a", -9999.0, {"b": -0.5, "c": -9999.0}), token("d", float("nan"))]
    assert reply_to(completion("ad", logprobs=logprobs)).tokens == (
        Token("a", None, (("b", -0.5),)),
        Token("d", None),
    )


@pytest.mark.parametrize("logprobs", [None, [], "none", [{"logprob": -1}]])
def test_absent_log_probabilities_leave_the_text(reply_to, logprobs):
    reply = reply_to(completion("Yes", logprobs=logprobs))
    assert (reply.text, reply.tokens) == ("Yes", ())


def test_a_character_split_across_tokens_is_spelled_once(reply_to):
    halves = [token("\\xc3", -1) | {"bytes": [195]}, token("\\xa9", -2) | {"bytes": [169]}]
    assert reply_to(completion("é", logprobs=halves)).tokens == (Token("", -1), Token("é", -2))


def test_half_a_surrogate_pair_is_made_storable(reply_to):
    assert reply_to(completion("a\ud83d")).text == "a?"


def test_thinking_that_only_the_total_counts_is_output(reply_to):
    response = completion("Yes", usage=(10, 2))
    response.body["usage"]["total_tokens"] = 512
    reply = reply_to(response)
    assert (reply.output_tokens, reply.reasoning_tokens) == (502, 500)


@pytest.mark.parametrize("usage", [None, (0, 0)])
def test_usage_that_was_not_counted_stays_missing(reply_to, usage):
    reply = reply_to(completion("Yes", usage=usage))
    assert (reply.input_tokens, reply.output_tokens) == (None, None)


@pytest.mark.parametrize(
    ("spec", "quirks", "temperature", "has_tokens", "refusals"),
    [
        ("openai:m", "openai", 1.5, True, 0),
        ("openai:m", "openai-reasoning", None, False, 4),
        ("openai:m", "gemini", 1.5, False, 3),
        ("gemini:gemini-2.5-flash", "gemini", 1.5, False, 0),
        ("gemini:gemini-3.5-flash", "gemini", None, False, 0),
        ("anthropic:claude-haiku-4-5", "anthropic", 1, False, 0),
        ("anthropic:claude-opus-4-7", "anthropic", None, False, 0),
        ("openrouter:qwen/qwen3", "openrouter", 1.5, False, 2),
        ("huggingface:org/m", "huggingface", 1.5, True, 1),
        ("ollama:m:7b", "ollama", 1.5, True, 0),
    ],
)
def test_a_refusal_is_learned_once_and_the_reply_says_what_was_applied(
    serve, spec, quirks, temperature, has_tokens, refusals
):
    server, model = serve(like(quirks, lambda body: "Yes"), spec)
    for _ in range(2):
        reply = model.complete(replace(ASK, temperature=1.5))
        assert (reply.temperature, bool(reply.tokens)) == (temperature, has_tokens)
    assert server.calls == refusals + 2
    last = server.requests[-1]
    assert last.get("temperature") == temperature
    assert last.get("max_tokens", last.get("max_completion_tokens")) == 50


def test_refusing_one_temperature_does_not_lose_the_others(serve):
    refusal = error(422, "`temperature` must be strictly positive")
    _, model = serve(lambda body: refusal if body.get("temperature") == 0 else "Yes")
    assert model.complete(replace(ASK, temperature=0.0)).temperature is None
    assert model.complete(ASK).temperature == 0.8


def test_an_error_that_only_mentions_a_parameter_drops_nothing(serve):
    server, model = serve(in_turn(error(400, "Bad message near 'temperature'")))
    with pytest.raises(CallFailed):
        model.complete(ASK)
    server.script = in_turn("Yes")
    assert model.complete(ASK).temperature == 0.8


def test_a_long_reply_is_streamed_and_a_server_may_ignore_that(serve):
    response = completion("Yes é", logprobs=tokens("Yes é"), usage=(3, 9), reasoning="Hmm.")
    server, model = serve(in_turn(streamed(response), response))
    long = replace(ASK, max_tokens=34_000)
    assert model.complete(long) == model.complete(long) == model.complete(ASK)
    assert [body.get("stream") for body in server.requests] == [True, True, None]
    assert server.requests[0]["stream_options"] == {"include_usage": True}


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text(), st.text(), st.integers(1, 5), st.sampled_from(["stop", "length"]))
def test_a_stream_spells_the_same_reply(text, reasoning, size, finish):
    response = completion(text, finish, logprobs=tokens(text), reasoning_content=reasoning)
    joined = join_stream(streamed(response, size).body.decode())
    assert read_reply(joined, 0) == read_reply(json.dumps(response.body), 0)


def test_a_key_that_is_split_across_a_stream_is_scrubbed(reply_to, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "canary-0123456789abcdef")
    assert reply_to(streamed(completion("canary-0123456789abcdef"))).text == "[key]"


@pytest.mark.parametrize(
    ("name", "parameter", "message"),
    [
        ("m", "stream", "Your organization must be verified to stream this model."),
        ("m", "stream_options", "Unknown parameter: 'stream_options'."),
        ("m", "top_k", "Unrecognized request argument supplied: top_k"),
        ("gpt-5.4", "safety_identifier", "Unknown parameter: 'safety_identifier'."),
        ("gpt-5.4", "service_tier", "Invalid service_tier argument"),
    ],
)
def test_what_is_sent_unasked_is_dropped_where_refused(serve, name, parameter, message):
    server, model = serve(
        lambda body: error(400, message) if parameter in body else "Yes", f"openai:{name}"
    )
    for _ in range(2):
        reply = model.complete(replace(ASK, max_tokens=34_000))
    assert (reply.text, reply.temperature, server.calls) == ("Yes", 0.8, 3)
    assert reply.top_k == server.requests[-1].get("top_k")


def test_openai_alone_is_sent_one_anonymous_identifier_and_the_standard_tier(serve):
    sent = []
    for spec in ("openai:gpt-5.4-mini", "openai:gpt-6-luna", "openai:m", "gemini:m"):
        server, model = serve(in_turn("Yes"), spec)
        model.complete(ASK)
        sent.append((server.requests[0].get("safety_identifier"), server.requests[0]))
    (first, body), (second, _), (third, _), (fourth, _) = sent
    assert (len(bytes.fromhex(first)), second, third, fourth) == (16, first, None, None)
    assert body["service_tier"] == "default"
    assert "top_k" not in body


def test_the_error_inside_openrouters_is_acted_on(serve):
    raw = json.dumps({"error": {"message": "top_logprobs must be at most 5"}})
    refusal = error(400, "Provider returned error", code=400, metadata={"raw": raw})
    server, model = serve(
        lambda body: refusal if body["top_logprobs"] > 5 else "Yes", "openrouter:org/m"
    )
    assert model.complete(ASK).tokens
    assert server.requests[-1]["top_logprobs"] == 5
