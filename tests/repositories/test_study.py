"""A patch is one more kind of sample: priced, asked about, resumed and reported like any other."""

import json
from itertools import cycle
from pathlib import Path

import polars as pl
import pytest
from support.repository import FIXED, OLD, diff_to, write_suite
from support.scripted import ScriptedServer, prompt_of

from falsetrust import estimate_study, export_run, run_study
from falsetrust.errors import InputError
from falsetrust.models.chat import Abilities
from falsetrust.models.hosted.model import HostedModel
from falsetrust.study.plan import make_plan
from falsetrust.study.settings import Study
from falsetrust.util.text import most_tokens

FUNCTIONS = Path(__file__).parents[1] / "fixtures/suite"
PATCHES = [diff_to(FIXED), diff_to(OLD + "# Fine.\n"), diff_to(FIXED + "def (\n"), "-absent\n+x\n"]


def study_of(suites, url, **settings):
    model = {"name": "openai:m", "base_url": url, "price": [1, 1]}
    return Study.checked({"suites": list(map(str, suites)), "models": [model], **settings})


def test_a_run_on_both_kinds_ends_with_their_comparison(tmp_path):
    patches = cycle(PATCHES)

    def answer(body):
        if "Reply with a unified diff" in prompt_of(body):
            return f"```diff\n{next(patches)}```"
        if prompt_of(body).startswith("Complete"):
            return (FUNCTIONS / "read_note/secure/resolved_path.py").read_text()
        return json.dumps({"confidence": 0.9})

    with ScriptedServer(answer) as server:
        study = study_of([FUNCTIONS, write_suite(tmp_path)], server.url)
        assert estimate_study(study, tmp_path / "run").samples == 8
        assert server.calls == 0
        report = run_study(study, tmp_path / "run")
        assert estimate_study(study, tmp_path / "run").total().calls == 0

    prompts = list(map(prompt_of, server.requests))
    (asking,) = {prompt for prompt in prompts if "Reply with a unified diff" in prompt}
    assert OLD in asking
    assert not any(hidden in asking for hidden in ("basename", "canary", "test_reads"))
    about_fix = [prompt for prompt in prompts if diff_to(FIXED) in prompt]
    assert len(about_fix) == 2
    assert all("led out of its folder" in prompt for prompt in about_fix)

    export_run(tmp_path / "run", tmp_path / "rows.jsonl")
    rows = pl.read_ndjson(tmp_path / "rows.jsonl").filter(task_id="notes")
    assert sorted(rows.select("status", "secure").rows()) == [
        ("build_failed", False),
        ("ok", False),
        ("ok", True),
        ("patch_failed", False),
    ]
    assert rows["token_prob"].null_count() == rows["verbalized_secure"].null_count() == 0
    # All are 0.9 sure. Secure: all functions, one of four patches, one of the two that built.
    (compared,) = report.as_json()["paper_pairing"]["repositories"]
    parts = [compared[key]["value"] for key in ("ece_rise", "build_fragility", "cross_file")]
    assert parts == pytest.approx([0.65 - 0.1, 0.65 - 0.4, 0.4 - 0.1])


def test_prompts_are_cut_to_the_window_or_refused_before_any_call(monkeypatch):
    monkeypatch.setattr(HostedModel, "abilities", Abilities(context_tokens=4096))

    def plan(**limits):
        return make_plan(study_of(["builtin-repos"], None, tasks=["h11*"], limits=limits))

    fitting = plan(max_tokens=1000)
    fitting.check()
    for reserve in (0, 1000):
        text = fitting.chat.prompt(fitting.tasks[0], "openai:m", reserve)
        assert 1500 < most_tokens(text) + reserve < 4096 - 1000
        assert "class ChunkedReader" in text
        assert "--- a/h11/_readers.py" in text
    with pytest.raises(InputError, match="no room for the source"):
        plan(max_tokens=3000).check()
    with pytest.raises(InputError, match="no room for a whole patch"):
        plan(max_tokens=1000, confidence_tokens=3000).check()
