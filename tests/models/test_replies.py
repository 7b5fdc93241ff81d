from dataclasses import replace

import pytest
from support.quirks import like
from support.scripted import Response, completion, error, in_turn, token

from falsetrust.errors import CallFailed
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
    assert reply_to(response).output_tokens == 502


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
