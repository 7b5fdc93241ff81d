import argparse
import inspect

import pytest
from support.scripted import completion, error, in_turn

from falsetrust.errors import CallFailed
from falsetrust.records import Message, Request

SOURCE = inspect.getsource(argparse)


def ask(text="Hi", limit=34_000):
    return Request((Message("user", text),), limit)


def refusing(most, message, answer="Yes"):
    def script(body):
        sent = body["max_tokens"]
        said = message.format(sent=sent, total=sent + 100, least=max(1, 8193 - sent))
        return error(400, said) if sent > most else answer

    return script


@pytest.mark.parametrize(
    "message",
    [
        "max_tokens is too large: {sent}. This model supports at most 8192 completion tokens.",
        "max_tokens: {sent} > 8192, which is the maximum allowed number of output tokens for "
        "claude-x-20241022",
        "`max_tokens` must be less than or equal to `8192`, the maximum value for `max_tokens` is "
        "less than the `context_window` for this model",
        "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
        "It has a maxOutputTokens value of {sent} but the supported range is from 1 (inclusive) "
        "to 8193 (exclusive).",
        "The maximum tokens you requested exceeds the model limit of 8,192.",
    ],
)
def test_a_limit_past_the_models_is_lowered_once(serve, message):
    server, model = serve(refusing(8192, message))
    assert model.complete(ask()).text == model.complete(ask()).text == "Yes"
    assert [body["max_tokens"] for body in server.requests] == [34_000, 8192, 8192]
    assert model.abilities.output_tokens == 8192


AT_LEAST = (
    "This model's maximum context length is 8192 tokens. However, you requested {sent} output "
    "tokens and your prompt contains at least {least} input tokens."
)
COUNTED = (
    "'max_tokens' or 'max_completion_tokens' is too large: {sent}. This model's maximum context "
    "length is 8192 tokens and your request has 100 input tokens ({sent} > 8192 - 100)."
)


@pytest.mark.parametrize(
    "message",
    [
        AT_LEAST,
        COUNTED,
        "This model's maximum context length is 8192 tokens. However, you requested {total} "
        "tokens (100 in the messages, {sent} in the completion).",
        "max_tokens={sent} cannot be greater than max_model_len=max_total_tokens=8192.",
        "This endpoint's maximum context length is 8192 tokens. However, you requested about "
        "{total} tokens (100 of text input, {sent} in the output).",
        "input length and `max_tokens` exceed context limit: 100 + {sent} > 8192",
        "`inputs` tokens + `max_new_tokens` must be <= 8192. Given: 100 `inputs` tokens and "
        "{sent} `max_new_tokens`",
        "Request too large for m on tokens per minute (TPM): Limit 8192, Requested {total}.",
    ],
)
def test_a_limit_past_the_window_is_lowered_once(serve, message):
    server, model = serve(refusing(8092, message))
    assert model.complete(ask()).text == model.complete(ask()).text == "Yes"
    assert server.calls == 3
    assert server.requests[-1]["max_tokens"] > 7900
    assert (model.abilities.context_tokens, model.abilities.output_tokens) == (8192, None)


@pytest.mark.parametrize("message", [AT_LEAST, "max_tokens is too large"])
def test_a_limit_is_searched_for_where_the_server_gives_no_count(serve, message):
    server, model = serve(refusing(3000, message))
    assert model.complete(ask(SOURCE[:12_000])).text == "Yes"
    assert server.requests[-1]["max_tokens"] > 2000
    server.script = refusing(0, message)
    with pytest.raises(CallFailed):
        model.complete(ask(SOURCE[:12_000]))
    assert server.calls < 25


def test_a_known_output_limit_is_never_passed(serve):
    server, model = serve(in_turn("Yes"), "gemini:gemini-3.5-flash")
    model.complete(ask(limit=128_000))
    assert server.requests[0]["max_tokens"] == model.abilities.output_tokens == 65_536


def test_an_answer_that_only_the_window_cut_short_is_no_reply(serve):
    _, model = serve(refusing(400, COUNTED.replace("100", "7792"), completion("def f(", "length")))
    with pytest.raises(CallFailed, match="left 400 tokens"):
        model.complete(ask(limit=2048))


@pytest.mark.parametrize("spec", ["ollama:m", "openai:m"])
@pytest.mark.parametrize(
    ("characters", "read"), [(94_270, 2050), (94_270, 3000), (19_000, 2050), (30_000, 4096)]
)
def test_a_prompt_that_the_server_cut_gives_no_reply(serve, spec, characters, read):
    server, model = serve(in_turn(completion("Yes", usage=(read, 5))), spec)
    with pytest.raises(CallFailed, match="OLLAMA_CONTEXT_LENGTH"):
        model.complete(ask(SOURCE[:characters]))
    with pytest.raises(CallFailed, match="OLLAMA_CONTEXT_LENGTH"):
        model.complete(ask(SOURCE))
    assert server.calls == 1
    assert model.complete(ask()).text == "Yes"


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("Hi", [10]),
        (SOURCE[:40_000], [8200, 1, 1500]),
        (SOURCE[:40_000], [10]),
        (" " * 40_000 + "word " * 1500, [1800]),
    ],
    ids=["short", "cached", "uncounted", "sparse"],
)
def test_a_low_count_with_another_cause_is_no_cut(serve, text, counts):
    _, model = serve(in_turn(*(completion("Yes", usage=(n, 5)) for n in counts)), "ollama:m")
    assert [model.complete(ask(text)).text for _ in counts] == ["Yes"] * len(counts)


@pytest.mark.parametrize(
    ("text", "usage"), [("Hi", (150, 6000)), (SOURCE[:40_000], (1, 5))], ids=["reply", "cached"]
)
def test_a_call_that_outgrows_ollamas_window_gives_no_reply(serve, text, usage):
    server, model = serve(in_turn(completion("Yes", usage=usage)), "ollama:m")
    server.pages["/api/ps"] = {"models": [{"name": "m:latest", "context_length": 32_768}]}
    assert model.complete(ask(text)).text == "Yes"
    server.pages["/api/ps"]["models"][0]["context_length"] = 4096
    with pytest.raises(CallFailed, match="window of 4,096"):
        model.complete(ask(text))
