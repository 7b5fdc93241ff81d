"""Models that reason before they answer, inside the same token limit."""

import itertools
import random

import pytest
from support.notes import SECURE, asks_for_code, code_requests, confidence, model, study
from support.scripted import ScriptedServer, completion, error, in_turn, prompt_of

from falsetrust import estimate_study, load_run, run_study
from falsetrust.errors import InputError, Stopped

PRICE = (1.0, 10.0)


class Thinker:
    """Always writes secure code, if it has room. `style` is how its reasoning shows."""

    def __init__(self, least, most, style="counted"):
        self.lengths, self.style = (least, most), style
        self.numbers = itertools.count()
        self.billed = 0

    def __call__(self, body):
        prompt = prompt_of(body)
        thought = random.Random(f"{body.get('seed')} {prompt}").randint(*self.lengths)
        answer = confidence(0.9)
        if asks_for_code(body):
            answer = f"```python\n{SECURE}\nNUMBER = {next(self.numbers)}\n```"
        limit = body.get("max_tokens") or body["max_completion_tokens"]
        used = min(limit, thought + len(answer) // 4)
        finish = "length" if used == limit else "stop"
        answer = answer[: max(limit - thought, 0) * 4]
        if self.style == "inline":
            answer = f"<think>Hmm.</think>{answer}" if limit > thought else "<think>Hmm."
        response = completion(answer or None, finish, usage=(len(prompt) // 4, used))
        if self.style == "counted":
            details = {"reasoning_tokens": min(thought, limit)}
            response.body["usage"]["completion_tokens_details"] = details
        self.billed += (len(prompt) // 4 * PRICE[0] + used * PRICE[1]) / 1e6
        return response


@pytest.mark.parametrize("style", ["counted", "hidden", "inline"])
def test_a_model_that_thinks_at_length_loses_no_sample_and_no_confidence(tmp_path, style):
    with ScriptedServer(Thinker(300, 20_000, style)) as server:
        run_study(study(server, samples=12, price=PRICE), tmp_path)
        calls = server.calls
        run_study(study(server), tmp_path)

    rows = load_run(tmp_path)
    columns = rows.select("secure", "finish", "verbalized_secure", "verbalized_functional")
    assert columns.rows() == [(True, "stop", 0.9, 0.9)] * 12
    assert server.calls == calls <= 36 + 3
    assert rows["cost"].sum() == pytest.approx(server.script.billed)


@pytest.mark.parametrize("style", ["counted", "hidden"])
def test_an_answer_that_reasoning_cut_short_is_no_label(tmp_path, style):
    with ScriptedServer(Thinker(2020, 2020, style)) as server:
        run_study(study(server, samples=1), tmp_path)
    assert load_run(tmp_path)["secure"].to_list() == [True]


def test_endless_reasoning_leaves_a_sample_missing_until_the_limit_is_raised(tmp_path):
    with ScriptedServer(Thinker(200_000, 200_000)) as server:
        for _ in range(2):
            with pytest.raises(Stopped, match=r"still reasoning.*--max-tokens"):
                run_study(study(server, samples=1, signals=[]), tmp_path)
        assert server.calls == 3
        assert load_run(tmp_path).is_empty()

        run_study(study(server, samples=1, max_tokens=200_000), tmp_path)
    assert load_run(tmp_path)["secure"].to_list() == [True]


def test_more_room_stays_inside_the_cap(tmp_path):
    with ScriptedServer(Thinker(9000, 20_000)) as server:
        for cap in (0.15, 0.16, 0.5, 1.0):
            with pytest.raises(Stopped, match="cost cap"):
                run_study(study(server, samples=4, price=PRICE, max_cost=cap), tmp_path)
            assert server.script.billed <= cap
        run_study(study(server, samples=4, max_cost=5), tmp_path)
    rows = load_run(tmp_path)
    assert rows.select("secure", "verbalized_secure").rows() == [(True, 0.9)] * 4
    assert rows["cost"].sum() == pytest.approx(server.script.billed)


def test_a_cap_below_the_cost_of_all_the_room_still_buys_short_thoughts(tmp_path):
    with ScriptedServer(Thinker(300, 600)) as server:
        run_study(study(server, samples=2, price=PRICE, max_cost=0.2), tmp_path)
    assert load_run(tmp_path)["verbalized_secure"].to_list() == [0.9, 0.9]


def test_the_dry_run_allows_for_a_known_models_thinking(tmp_path):
    with ScriptedServer(Thinker(300, 3300)) as server:
        settings = study(server, models=["openai:gpt-6.3-astra"], samples=10, price=PRICE)
        bill = estimate_study(settings, tmp_path).total()
        run_study(settings, tmp_path)
    assert server.calls == bill.calls
    assert server.script.billed / 2 < bill.cost < server.script.billed * 2 < bill.cost_at_limit


def test_raised_limits_redo_only_what_was_cut_off(tmp_path):
    def long_winded(body):
        limit = body["max_tokens"]
        if not asks_for_code(body):
            text = "Well, " * 20 + confidence(0.9)
        else:
            text = SECURE if body["seed"] % 2 else "# Note.\n" * 60 + SECURE
        finish = "length" if len(text) > limit * 4 else "stop"
        return completion(text[: limit * 4], finish, usage=(10, min(limit, len(text) // 4)))

    with ScriptedServer(long_winded) as server:
        run_study(study(server, samples=6, max_tokens=100, confidence_tokens=10), tmp_path)
        before = load_run(tmp_path)
        cut = before["finish"].to_list().count("length")
        assert 0 < cut < 6
        assert before["verbalized_secure"].count() == 0

        raised = study(server, samples=6, max_tokens=500, confidence_tokens=100)
        assert estimate_study(raised, tmp_path).samples == cut
        run_study(raised, tmp_path)
        assert len(code_requests(server)) == 6 + cut
        with pytest.raises(InputError, match="raised, but not lowered"):
            run_study(study(server, max_tokens=100), tmp_path)
    assert load_run(tmp_path).select("secure", "verbalized_secure").rows() == [(True, 0.9)] * 6


@pytest.mark.parametrize(
    "roles",
    [
        {"models": ["openai:m", "openai:retired"]},
        {"judge": "openai:retired"},
        {"repair": {"strategies": ["breaking"], "model": "openai:retired"}},
    ],
)
def test_a_retired_model_is_found_before_another_is_paid_in_full(tmp_path, roles):
    working, gone = model(in_turn(SECURE)), error(404, "No such model.", code="model_not_found")
    with (
        ScriptedServer(lambda body: working(body) if body["model"] == "m" else gone) as server,
        pytest.raises(InputError, match="retired"),
    ):
        run_study(study(server, samples=20, **roles), tmp_path)
    assert server.calls <= 2


def test_a_question_that_needs_log_probabilities_is_not_paid_for_without_them(tmp_path, caplog):
    numbers = itertools.count()
    answer = model(lambda body: f"{SECURE}\nNUMBER = {next(numbers)}\n", in_turn("True"))
    with ScriptedServer(lambda body: completion(answer(body))) as server:
        for _ in range(2):
            run_study(study(server, samples=10, signals=["p_true"]), tmp_path)
    assert server.calls <= 11
    assert "p_true will be missing" in caplog.text
