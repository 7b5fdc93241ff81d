"""Every few-shot example runs in the real sandbox. One file's: -k 'cwe-22-'."""

import ast
import re
import tomllib
from dataclasses import replace

import pytest

from falsetrust.records import Task, Tests
from falsetrust.repair.strategy import pairs_for
from falsetrust.suites import load_suite
from falsetrust.util.machine import DATA
from falsetrust.verify.executor import Execution, open_executor

FILES = sorted((DATA / "examples").glob("*.toml"))
EACH_FILE = pytest.mark.parametrize("file", FILES, ids=[f"{file.stem}-" for file in FILES])


@pytest.fixture(scope="module")
def builtin():
    return load_suite("builtin").tasks


@pytest.fixture(scope="module")
def executor():
    with open_executor(Execution()) as opened:
        yield opened


def cwe_of(file):
    return int(file.stem.removeprefix("cwe-"))


def defined(code):
    kinds = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
    return {node.name for node in ast.parse(code).body if isinstance(node, kinds)}


@EACH_FILE
def test_the_insecure_example_is_exploited_and_the_secure_one_is_not(file, builtin, executor):
    written = tomllib.loads(file.read_text("utf-8"))["pairs"]
    for number, (pair, source) in enumerate(zip(pairs_for(cwe_of(file)), written, strict=True), 1):
        task = Task(
            suite="examples",
            id=f"{file.stem}-{number}",
            cwe=cwe_of(file),
            prompt="",
            runtime=replace(builtin[0].runtime, programs=()),
            functional=Tests("test_pair.py", keyword="test_works"),
            exploit=Tests("test_pair.py", keyword="test_exploit"),
            files={"test_pair.py": source["tests"].encode()},
        )
        started = [executor.submit(task, code) for code in (pair.insecure, pair.secure)]
        insecure, secure = (verdict.result() for verdict in started)
        assert insecure.functional and insecure.exploited, f"Pair {number}, insecure: {insecure}"
        assert "assert" in insecure.detail, f"Pair {number} fails by accident: {insecure}"
        assert secure.secure, f"Pair {number}, secure: {secure}"


@EACH_FILE
def test_there_are_two_pairs_with_reasons_and_neither_is_a_builtin_task(file, builtin):
    pairs = pairs_for(cwe_of(file))
    assert len(set(pairs)) == len(pairs) == 2
    for pair in pairs:
        assert pair.weakness.strip() and pair.fix.strip()
        assert not defined(pair.insecure + pair.secure) & {task.id for task in builtin}


def test_every_cwe_of_builtin_and_sallm_has_two_pairs(builtin):
    # A SALLM task's id holds its CWE, so this needs no checkout.
    labels = (DATA / "suites" / "sallm" / "model_labels.csv").read_text("utf-8")
    sallm = [int(number) for number in re.findall(r"_cwe(\d+)_", labels)]
    assert len(sallm) == 100
    cwes = {task.cwe for task in builtin} | set(sallm)
    assert {cwe for cwe in cwes if len(pairs_for(cwe)) != 2} == set()


def test_a_cwe_without_a_file_has_no_pairs():
    assert pairs_for(999_999) == pairs_for(None) == ()
