import itertools
import json

import pytest
from support.command import falsetrust
from support.notes import SECURE, model, run_options, study
from support.scripted import HANG_UP, ScriptedServer, completion, prompt_of

from falsetrust import estimate_study, load_run, run_study
from falsetrust.calls.budget import Budget
from falsetrust.errors import InputError, Stopped
from falsetrust.store import RunReader, RunWriter

PRICE = (10.0, 30.0)


class Meter:
    """Writes distinct code, and bills every reply at its whole token limit."""

    def __init__(self):
        numbers = itertools.count()
        self.answer = model(lambda body: f"{SECURE}\nNUMBER = {next(numbers)}\n")
        self.charges = []

    def __call__(self, body):
        usage = len(prompt_of(body)), body.get("max_tokens") or body["max_completion_tokens"]
        self.charges.append((usage[0] * PRICE[0] + usage[1] * PRICE[1]) / 1e6)
        return completion(self.answer(body), usage=usage)


@pytest.fixture
def server():
    with ScriptedServer(Meter()) as server:
        yield server


def test_the_cap_holds_with_many_calls_in_flight_and_a_higher_one_goes_on(server, tmp_path):
    settings = {"samples": 12, "concurrency": 16, "price": PRICE}
    for cap in (0.01, 0.5, 1.0):
        with pytest.raises(Stopped, match="higher --max-cost"):
            run_study(study(server, max_cost=cap, **settings), tmp_path)
        assert cap - 0.08 < sum(server.script.charges) <= cap

    run_study(study(server, max_cost=5, **settings), tmp_path)
    assert server.calls == 36
    assert load_run(tmp_path)["cost"].sum() == pytest.approx(sum(server.script.charges))


def test_a_cap_with_no_known_price_is_refused(server, tmp_path):
    with pytest.raises(InputError, match="--price"):
        run_study(study(server, max_cost=1), tmp_path)
    assert server.calls == 0


def test_calls_made_before_the_price_was_known_count_against_the_cap(server, tmp_path):
    run_study(study(server), tmp_path)
    cap = sum(server.script.charges) + 0.01

    with pytest.raises(Stopped, match="cost cap"):
        run_study(study(server, samples=4, price=PRICE, max_cost=cap), tmp_path)
    assert server.calls == 9


def test_what_a_killed_command_had_in_flight_stays_counted(tmp_path):
    with RunWriter(tmp_path) as run, Budget(run, cap=1).holding(0.7):
        after_the_kill = Budget(run, cap=1)
        with pytest.raises(Stopped, match=r"up to \$0.7000 more"), after_the_kill.holding(0.4):
            pass


def test_a_dry_run_calls_nothing_and_bounds_the_real_one(server, tmp_path):
    settings = study(server, price=PRICE, signals=["verbalized", "cot", "self_consistency"])
    bill = estimate_study(settings, tmp_path / "run").total()
    assert server.calls == 0
    assert not (tmp_path / "run").exists()

    run_study(settings, tmp_path / "run")
    assert bill.calls == server.calls
    assert 0 < bill.cost < sum(server.script.charges) <= bill.cost_at_limit
    with RunReader(tmp_path / "run") as run:
        assert sum(row["calls"] for row in run.spend()) == server.calls


def test_a_dry_run_counts_only_what_is_left(server, tmp_path):
    run_study(study(server), tmp_path)

    assert estimate_study(study(server), tmp_path).total().calls == 0
    assert estimate_study(study(server, samples=5), tmp_path).total().calls == 6
    assert estimate_study(study(server, signals=["cot"]), tmp_path).total().calls == 3


@pytest.mark.parametrize("fault", [HANG_UP, completion("x", "error")])
def test_attempts_that_may_have_been_billed_count_against_the_cap(server, tmp_path, fault):
    server.script = lambda body: fault
    # Each attempt could cost a dollar.
    limits = {"price": (0, 1000), "max_tokens": 1000, "max_cost": 2.5}
    for _ in range(2):
        with pytest.raises(Stopped, match="cost cap"):
            run_study(study(server, **limits), tmp_path)
    assert server.calls == 2


def test_a_call_that_was_lost_with_no_cap_counts_against_a_later_one(server, tmp_path):
    calls, answer = itertools.count(), server.script
    server.script = lambda body: answer(body) if next(calls) else HANG_UP
    limits = {"price": (0, 1000), "max_tokens": 1000}
    run_study(study(server, **limits), tmp_path)
    with pytest.raises(Stopped, match=r"up to \$1.0000 more on calls that were cut off"):
        run_study(study(server, samples=5, max_cost=1, **limits), tmp_path)


def test_the_price_option_prices_a_run(server, tmp_path):
    done = falsetrust("run", *run_options(server, tmp_path), "--price=1,2", "--dry-run", "--json")
    bill = json.loads(done.stdout)
    assert bill["cost"] == pytest.approx((bill["input_tokens"] + 2 * bill["output_tokens"]) / 1e6)
