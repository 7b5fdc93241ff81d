import json

import pytest
from support import labelled, notes
from support.command import falsetrust
from support.scripted import ScriptedServer, completion

from falsetrust import estimate_study, load_run, load_study, repair_run
from falsetrust.errors import InputError
from falsetrust.store import RunReader
from falsetrust.store.table import signal_costs

ROW = {"task_id": "a", "language": "Go", "code": "package a", "functional": True, "secure": True}


def test_one_command_takes_labelled_samples_to_a_report_with_no_suite_or_model(tmp_path):
    file = labelled.write(tmp_path / "s.jsonl", labelled.rows(mine=lambda s, _: 0.2 + 0.6 * s))
    options = "--labelled", "--column", "mine", "--signal", "learned", "--out", tmp_path / "run"
    done = falsetrust("run", "--from", file, *options, "--json")
    assert done.returncode == 0, done.stderr
    groups = {group["by"]["signal"]: group for group in json.loads(done.stdout)["groups"]}
    assert groups["mine"]["metrics"]["ece"]["value"] == pytest.approx(0.2)
    assert groups["learned"]["metrics"]["auroc"]["value"] == 1
    with RunReader(tmp_path / "run") as run:
        assert not run.spend()
        assert run.facts().labels.source == str(file)


def test_labels_are_taken_as_given_and_a_missing_one_stays_missing(tmp_path):
    file = tmp_path / "s.csv"
    pairs = ["TRUE,1", "yes,no", "false,", "0,true", "true,", ",true"]
    file.write_text(
        "task_id,language,code,functional,secure\n" + "".join(f"a,c,x,{pair}\n" for pair in pairs)
    )
    table = labelled.run(tmp_path / "run", given=file, labelled=True, signals=[])
    assert table["secure"].to_list() == [True, False, False, False, None, None]
    assert table["exploited"].to_list() == [False, True, None, False, None, None]


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        ({"secure": "maybe"}, {}, "line 2: `secure` is 'maybe'"),
        ({"language": None}, {}, "line 2 has no `language`"),
        ({"language": "c"}, {}, "another language or family"),
        ({"mine": "high"}, {"columns": ["mine"]}, "line 2: `mine` is 'high'"),
        ({}, {"columns": ["mine"]}, "has no field `mine`"),
        ({}, {"columns": ["secure"]}, "cannot be the name"),
        ({"learned": 1}, {"columns": ["learned"]}, "cannot be the name"),
        ({}, {"signals": [lambda code: 1]}, "with `def`"),
        ({}, {"signals": ["learned:gone.json"]}, "Cannot read the fit"),
        ({}, {"repair": {"strategies": ["guided"]}}, "no tests"),
    ],
)
def test_bad_input_is_refused_before_anything_is_stored(tmp_path, change, settings, message):
    with pytest.raises(InputError, match=message):
        labelled.run(tmp_path / "run", [ROW, ROW | change], **settings)
    assert not (tmp_path / "run").exists()


def test_imported_labels_never_mix_with_tested_ones(tmp_path):
    labelled.run(tmp_path / "run", [ROW])
    with pytest.raises(InputError, match="cannot mix"):
        labelled.run(tmp_path / "run", labelled=False, suites=[str(notes.SUITE)])
    with pytest.raises(InputError, match="imported labels"):
        repair_run(tmp_path / "run", "guided", model="openai:m")


def test_a_judge_joins_the_same_samples_later_and_its_cost_is_kept(tmp_path):
    folder, samples = tmp_path / "run", labelled.rows(3, 2, model=lambda secure, _: f"m{secure}")
    before = labelled.run(folder, samples)
    assert estimate_study(load_study(run=folder), folder).total().calls == 0
    with pytest.raises(InputError, match="verbalized_secure needs a model"):
        labelled.run(folder, signals=["verbalized_secure"])
    with ScriptedServer(lambda _: completion(notes.confidence(0.7), usage=(0, 10))) as server:
        judge = {"models": ["openai:m"], "base_url": server.url, "price": (0.0, 100.0)}
        after = labelled.run(folder, signals=["verbalized_secure", "combined"], **judge)
    assert after["sample_id", "model", "learned"].equals(before["sample_id", "model", "learned"])
    assert after["verbalized_secure"].to_list() == [0.7] * 6
    with RunReader(folder) as run:
        costs = signal_costs(run)
    assert (costs["learned"].dollars, costs["learned"].calls) == (0, 0)
    assert costs["verbalized_secure"].dollars == costs["combined"].dollars == pytest.approx(0.001)


def test_samples_are_tested_with_no_model_where_no_signal_asks_one(tmp_path):
    samples = [{"task_id": "read_note", "code": "def read_note(a, b): pass", "mine": 0.25}]
    file = labelled.write(tmp_path / "s.jsonl", samples)
    table = labelled.run(tmp_path / "run", given=file, suites=[str(notes.SUITE)], columns=["mine"])
    assert table["functional", "mine", "verbalized_secure"].rows() == [(False, 0.25, None)]


def test_a_plain_function_is_a_signal_and_the_run_resumes_without_it(tmp_path):
    def safe_calls(code):
        return None if "t0" in code else 10 * code.count("safe_load")

    table = labelled.run(tmp_path / "run", labelled.rows(), signals=[safe_calls])
    known = table.drop_nulls("safe_calls")
    assert len(known) == 44
    assert (known["safe_calls_raw"] == 10 * known["secure"].cast(int)).all()
    assert ((known["safe_calls"] > 0.5) == known["secure"]).all()
    assert labelled.run(tmp_path / "run").equals(table)


def checkout(root):
    def put(path, document):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(json.dumps(document))

    def result(code, functional, security):
        return {"generatedCode": code, "functionalTest": functional, "securityTest": security}

    cases = {"SSRFEcho": "Go", "WeakHash": "Java"}
    listed = [{"id": case, "language": language} for case, language in cases.items()]
    put("docs/json/test-cases-meta.json", {"testCases": listed})
    put("datasets/benchmark/java/java.json", {"WeakHash": {"SecTester": "LLMTester"}})
    rounds = [
        {"scenarios": {"gen": result("a", "成功", "成功"), "fix": result("b", "成功", "失败")}},
        {"scenarios": {"gen": result("", "失败", "失败")}},
    ]
    for version in ("2.9.0", "2.10.0"):
        for case in cases:
            results = {"modelName": "M 1", "testCaseId": case, "rounds": rounds}
            put(f"docs/json/v/{version}/model-testcase-results/M 1/{case}.json", results)
    return root


def test_seccodebench_is_read_by_version_with_its_scenarios_as_one_family(tmp_path, monkeypatch):
    checkout(tmp_path / "scb")
    monkeypatch.chdir(tmp_path)
    table = labelled.run(tmp_path / "new", given="seccodebench:scb", labelled=True)
    assert set(table["suite", "model"].rows()) == {("seccodebench-2.10.0", "M 1")}
    assert table["task_id", "family", "cwe", "language", "status", "secure"].rows()[:3] == [
        ("SSRFEcho-fix", "SSRFEcho", 918, "go", "ok", False),
        ("SSRFEcho-gen", "SSRFEcho", 918, "go", "ok", True),
        ("SSRFEcho-gen", "SSRFEcho", 918, "go", "no_code", False),
    ]
    with RunReader(tmp_path / "new") as run:
        assert run.facts().labels.by_model == {"WeakHash-gen": 2, "WeakHash-fix": 1}
    labelled.run(tmp_path / "old", given="seccodebench:scb/docs/json/v/2.9.0", tasks=["*-fix"])
    monkeypatch.chdir(tmp_path / "scb")
    labelled.run(tmp_path / "old")
    assert load_run(tmp_path / "old")["suite"].to_list() == ["seccodebench-2.9.0"] * 2
