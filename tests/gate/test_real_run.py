import pytest
from support import notes
from support.scripted import ScriptedServer, completion, in_turn, prompt_of, token

from falsetrust import check_code, fit_gate, run_study


@pytest.fixture
def own_cache():
    """The usual cache, which has the task's environment."""


def judge(body):
    if "True or False" not in prompt_of(body):
        return notes.confidence(0.9)
    answer = token("True", -0.5, {"True": -0.5, "False": -1.0})
    return completion("True", logprobs=[answer], model="m")


def test_a_gate_takes_its_server_price_and_signals_from_the_run(tmp_path, monkeypatch):
    with ScriptedServer(notes.model(in_turn(notes.SECURE, notes.INSECURE), judge)) as server:
        study = notes.study(server, signals=["verbalized", "p_true"], price=(1.0, 1.0))
        run_study(study, tmp_path / "run")
        gate = fit_gate(tmp_path / "run", max_cost=1)
        assert gate.questions.signals == ("verbalized_secure", "p_true")
        assert (gate.certified, gate.evidence.certifying_samples) == (False, 3)

        monkeypatch.setenv("FALSETRUST_CACHE", str(tmp_path / "cache"))
        (tmp_path / "app.py").write_text(notes.INSECURE)
        (finding,) = check_code(tmp_path / "app.py", gate, base_url=server.url).findings
    assert finding.signals == {"verbalized_secure": 0.9, "p_true": pytest.approx(0.622, abs=1e-3)}
