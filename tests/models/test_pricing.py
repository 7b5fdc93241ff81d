import pytest
from genai_prices import Usage, calc_price
from hypothesis import given, settings
from hypothesis import strategies as st
from support.scripted import completion, error, in_turn

from falsetrust.errors import InputError, Stopped
from falsetrust.models import open_model, settle_price
from falsetrust.models.pricing import FREE, Price, parse_price
from falsetrust.records import Message, Reply, Request

ASK = Request((Message("user", "Hi"),), 100)


@pytest.mark.parametrize("read", [1000, 500_000])
@pytest.mark.parametrize(
    ("spec", "catalogue"),
    [
        ("openai:gpt-5.4-mini", "openai"),
        ("openai:gpt-5.4", "openai"),
        ("anthropic:claude-sonnet-4-5", "anthropic"),
        ("gemini:gemini-3.5-flash", "google"),
        ("openrouter:qwen/qwen3-coder-next", "openrouter"),
    ],
)
def test_costs_match_genai_prices_in_each_tier(spec, catalogue, read):
    usage = Usage(input_tokens=read, output_tokens=80)
    expected = calc_price(usage, spec.partition(":")[2], provider_id=catalogue).total_price
    cost = open_model(spec).price.of(ASK, Reply("", input_tokens=read, output_tokens=80))
    assert cost == pytest.approx(float(expected))


def test_which_models_are_free_and_which_have_no_known_price():
    assert open_model("local:any").price == open_model("ollama:any").price == FREE
    assert open_model("openai:gpt-5.4-mini", "http://localhost:8000/v1").price is None
    assert open_model("openai:unheard-of").price is None
    assert open_model("ollama:qwen3-coder:480b-cloud").price is None
    assert open_model("huggingface:Qwen/Qwen2.5-7B-Instruct:fastest").price is None
    assert open_model("huggingface:Qwen/Qwen2.5-7B-Instruct:together").price.input > 0


def test_missing_usage_is_charged_at_the_upper_bound():
    assert Price(1, 2).of(ASK, Reply("Yes")) == Price(1, 2).at_most(ASK)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.text(), st.integers(1, 10_000))
def test_the_bound_holds_even_at_a_token_per_byte(text, limit):
    price = Price(1, 2, ((120, 3, 4),), 0.1, 1.25)
    request = Request((Message("user", text),), limit)
    reply = Reply("", input_tokens=len(text.encode()) + 100, output_tokens=limit)
    assert price.of(request, reply) <= price.at_most(request)


def test_a_price_is_read_as_people_type_it():
    assert parse_price("$0.15, $0.60") == (0.15, 0.6)


@pytest.mark.parametrize("text", ["", "1", "1,2,3", "a,b", "-1,2", "nan,1", "1,inf"])
def test_a_bad_price_is_refused(text):
    with pytest.raises(InputError, match="per million"):
        parse_price(text)


@pytest.mark.parametrize(
    ("read", "cached", "stored"), [(200, 0, None), (5000, 4000, 500), (300_000, 100_000, 200_000)]
)
def test_cached_input_costs_what_genai_prices_says(read, cached, stored):
    usage = Usage(
        input_tokens=read,
        output_tokens=80,
        cache_read_tokens=cached,
        cache_write_tokens=stored or 0,
    )
    expected = calc_price(usage, "gpt-6-luna", provider_id="openai").total_price
    reply = Reply(
        "", input_tokens=read, output_tokens=80, cached_tokens=cached, cache_write_tokens=stored
    )
    assert open_model("openai:gpt-6-luna").price.of(ASK, reply) == pytest.approx(float(expected))


def test_a_short_prompt_is_not_held_at_the_long_context_price():
    price = open_model("anthropic:claude-haiku-5-5").price
    assert price.at_most(ASK) == Price(price.input, price.output).at_most(ASK)


def test_a_regional_host_costs_a_tenth_more():
    usual = open_model("openai:gpt-5.4-mini").price
    regional = open_model("openai:gpt-5.4-mini", "https://eu.api.openai.com/v1").price
    assert regional.at_most(ASK) == pytest.approx(1.1 * usual.at_most(ASK))


def test_a_choice_of_route_keeps_a_price():
    name = "openrouter:qwen/qwen3-coder-next"
    assert open_model(f"{name}:nitro").price == open_model(name).price
    name = "huggingface:openai/gpt-oss-120b"
    assert open_model(name).price.output >= open_model(f"{name}:together").price.output


def billed(cost, **usage):
    response = completion("Yes", usage=(100, 100))
    response.body["usage"] |= {"cost": cost, **usage}
    response.body["provider"] = "Some Host"
    return response


@pytest.mark.parametrize(
    ("response", "cost"),
    [
        (billed(0.0125), 0.0125),
        (billed(0.001, is_byok=True, cost_details={"upstream_inference_cost": 0.02}), 0.021),
        (billed(0.02, is_byok=False, cost_details={"upstream_inference_cost": 0.02}), 0.02),
        (billed(0), 0.0003),
        (billed(-1), 0.0003),
        (billed({"total_cost": 1}), 0.0003),
    ],
)
def test_a_call_costs_what_the_provider_says_it_billed(serve, response, cost):
    reply = serve(in_turn(response))[1].complete(ASK)
    assert Price(1, 2).of(ASK, reply) == pytest.approx(cost)
    assert (reply.upstream, reply.model_version) == ("Some Host", "scripted")


@pytest.mark.parametrize("stated", [None, (0.5, 1.5)])
def test_under_a_cap_openrouter_is_held_to_the_bound(serve, stated):
    server, model = serve(in_turn("Yes"), "openrouter:qwen/qwen3-coder-next")
    price = settle_price(model, stated, capped=True)
    model.complete(ASK)
    most = server.requests[0]["provider"]["max_price"]
    assert price.at_most(ASK) == pytest.approx(Price(*most.values()).at_most(ASK))
    assert stated in (None, (most["prompt"], most["completion"]))


def test_with_no_cap_any_host_may_serve(serve):
    server, model = serve(in_turn("Yes"), "openrouter:qwen/qwen3-coder-next")
    settle_price(model, None, capped=False)
    model.complete(ASK)
    assert server.requests[0]["provider"] == {"require_parameters": True}


@pytest.mark.parametrize("stated", [(0.1, 0.1), (0, 0)])
def test_a_bill_past_the_bound_raises_the_bound_and_not_the_offer(serve, stated):
    server, model = serve(in_turn(billed(0.0125)), "openrouter:org/m")
    price = settle_price(model, stated, capped=True)
    for _ in range(2):
        model.complete(ASK)
    assert price.at_most(ASK) >= 0.0125
    assert server.requests[0] == server.requests[1]


def test_no_host_at_the_price_stops_and_says_how_to_offer_more(serve):
    fault = error(404, "No endpoints found that satisfy the max price for this request", code=404)
    with pytest.raises(Stopped, match="higher --price"):
        serve(in_turn(fault), "openrouter:org/m")[1].complete(ASK)
