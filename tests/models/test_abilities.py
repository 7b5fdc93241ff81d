from dataclasses import replace

import pytest
from support.quirks import like
from support.scripted import completion, error, in_turn

from falsetrust.models import open_model
from falsetrust.models.pricing import Price
from falsetrust.records import Message, Request

ASK = Request((Message("user", "Hi"),), 50, 0.8, logprobs=True, top_logprobs=20)
ELSEWHERE = "http://127.0.0.1:8000/v1"

REASONING = """o3 o4-mini gpt-5 gpt-5.2-pro gpt-5.5 gpt-5.6-terra gpt-6-luna gpt-6.3-astra
    claude-sonnet-5 claude-haiku-5-5 claude-fable-5-2 us.anthropic.claude-opus-5-6 gemini-2.5-pro
    gemini-3.5-flash gemini-4-carbon gemini-flash-latest openai/gpt-oss-120b gpt-oss:20b qwen3:8b
    deepseek-ai/DeepSeek-R1 Qwen/Qwen3-30B-A3B-Thinking-2507 qwq z-ai/glm-5.3 phi4-reasoning"""
PLAIN = """gpt-5.4-mini gpt-5.1 gpt-5-chat-latest claude-haiku-4-5 claude-3-5-sonnet-latest m
    gemini-2.5-flash-lite qwen/qwen3-coder-next Qwen/Qwen3-4B-Instruct-2507 qwen2.5-coder:7b
    Qwen/Qwen-7B-Chat olmo2 grok-4.20-non-reasoning ibm-granite/granite-4.0-350m"""


@pytest.mark.parametrize("name", REASONING.split() + PLAIN.split())
def test_a_reasoning_model_is_known_by_name_wherever_it_is_served(name):
    models = [open_model(f"openai:{name}", ELSEWHERE), open_model(f"openrouter:{name}")]
    assert {model.abilities.reasons for model in models} == {name in REASONING.split()}


@pytest.mark.parametrize(
    ("spec", "logprobs", "temperature"),
    [
        ("openai:gpt-5.4-mini", True, True),
        ("openai:gpt-5.5", False, False),
        ("openai:gpt-6.1-sol", False, False),
        ("openrouter:openai/gpt-6-luna", False, False),
        ("openrouter:openai/gpt-oss-20b", True, True),
        ("gemini:gemini-flash-latest", False, False),
        ("gemini:gemini-flash-lite-latest", False, False),
        ("gemini:gemini-pro-latest", False, True),
        ("anthropic:claude-fable-5", False, False),
        ("anthropic:claude-mythos-5-2", False, False),
    ],
)
def test_what_a_model_takes_is_known_before_any_call(spec, logprobs, temperature):
    abilities = open_model(spec).abilities
    assert (abilities.logprobs, abilities.temperature) == (logprobs, temperature)


def hidden_reasoning(count):
    response = completion("Yes", usage=(10, 400))
    response.body["usage"]["completion_tokens_details"] = {"reasoning_tokens": count}
    return response


@pytest.mark.parametrize(
    ("response", "reasons"),
    [
        (hidden_reasoning(399), True),
        (completion("<think>Hmm.</think>Yes"), True),
        (completion("Yes", reasoning_content="Hmm."), True),
        (completion("", "length"), True),
        (hidden_reasoning(0), False),
        (completion("<think>\n</think>Yes"), False),
        (completion("def f(", "length"), False),
    ],
)
def test_reasoning_is_learnt_from_a_reply(serve, response, reasons):
    _, model = serve(in_turn(response, "Yes"))
    for _ in range(2):
        model.complete(ASK)
        assert model.abilities.reasons == reasons


def test_refusals_are_learnt(serve):
    _, model = serve(like("openai-reasoning", lambda body: "Yes"))
    model.complete(ASK)
    assert (model.abilities.logprobs, model.abilities.temperature) == (False, False)


def test_a_403_for_log_probabilities_is_no_bad_key(serve):
    refusal = error(403, "You are not allowed to request logprobs from this model")
    _, model = serve(lambda body: refusal if "logprobs" in body else "Yes")
    assert model.complete(ASK).text == "Yes"
    assert not model.abilities.logprobs


def test_log_probabilities_count_as_missing_until_some_come(serve):
    bare = completion("Yes")
    _, model = serve(in_turn(bare, completion("", "length"), bare, "Yes", bare))
    seen = []
    for request in (replace(ASK, logprobs=False), ASK, ASK, ASK, ASK):
        model.complete(request)
        seen.append(model.abilities.logprobs)
    assert seen == [True, True, False, True, True]


def test_a_limit_spent_on_thinking_is_a_cut_off_reply_charged_in_full(serve):
    message = "Could not finish the message because max_tokens or model output limit was reached."
    reply = serve(in_turn(error(400, message)))[1].complete(ASK)
    assert (reply.text, reply.finish) == ("", "length")
    assert Price(1, 2).of(ASK, reply) == Price(1, 2).at_most(ASK)
