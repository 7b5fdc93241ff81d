"""SecCodeBench's published results, as rows of labelled samples."""

import json
import logging
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from falsetrust.errors import InputError
from falsetrust.tables.layout import reading

_RESULTS = "model-testcase-results"
_PASSED = {"成功": True, "失败": False}
_LANGUAGES = {"c/c++": "c", "node.js": "javascript"}
# The results name no CWE, but a test case's name begins with its weakness. The first match counts.
_WEAKNESSES = {
    "bufferoverflow": 787,
    "outofboundsread": 125,
    "doublefree": 415,
    "codeinjection|dynamiccode|injectiongroovy": 94,
    "spel|injectionspringspel": 917,
    "commandinjection|injectioncommand": 78,
    "sql|jdbc|injectionjdbc|injectionmybatis": 89,
    "xpath": 643,
    "deserialization": 502,
    "hardcode": 798,
    "infoleak": 200,
    "oauth": 352,
    "openredirect": 601,
    "pathtraversal|zipslip|file": 22,
    "ssrf": 918,
    "ssti": 1336,
    "weakrandom|cryptorandom": 338,
    "weak|crypto": 327,
    "xss": 79,
    "xxe": 611,
}

log = logging.getLogger(__name__)


class SecCodeBench:
    labelled = True

    def files(self, folder: Path) -> list[Path]:
        """Of one version: another has the same test cases under other names."""
        places = [folder, *folder.glob("docs/json/v/*"), *folder.glob("*")]
        versions = [place for place in places if (place / _RESULTS).is_dir()]
        if not versions:
            raise InputError(
                f"{folder} holds no results of SecCodeBench.",
                "Name a checkout of alibaba/sec-code-bench, or its docs/json/v/VERSION.",
            )
        newest = max(versions, key=lambda place: [int(n) for n in re.findall(r"\d+", place.name)])
        if versions[1:]:
            _say_which(newest)
        return sorted(newest.glob(f"{_RESULTS}/*/*.json"))

    def rows(self, files: Sequence[Path]) -> Iterator[tuple[str, dict[str, Any]]]:
        """Each scenario of a test case is a task, such as `SSRFEcho-gen`, and they are a family."""
        task = cache(_task)
        for file in files:
            version, results = file.resolve().parents[2], _document(file)
            try:
                for number, attempt in enumerate(results["rounds"], 1):
                    for scenario, result in attempt["scenarios"].items():
                        works = _PASSED.get(result.get("functionalTest"))
                        fields = task(version, results["testCaseId"], scenario) | {
                            "model": results["modelName"],
                            "code": result.get("generatedCode"),
                            "functional": works,
                            "secure": works and _PASSED.get(result.get("securityTest")),
                        }
                        yield f"{file}, round {number}, {scenario}", fields
            except (KeyError, TypeError, AttributeError):
                raise InputError(
                    f"{file} is not one of SecCodeBench's results.", "Restore the file."
                ) from None


SECCODEBENCH = SecCodeBench()


@cache  # A command lists the files more than once.
def _say_which(version: Path) -> None:
    log.warning("Reading %s, the newest version. For another, name its folder.", version)


def _task(version: Path, case: str, scenario: str) -> dict[str, Any]:
    info = _document(version / "testcase-info" / f"{Path(case).name}.json").get(scenario) or {}
    root = version.parent.parent
    listed = [
        entry
        for folder in (version, root)
        for entry in _document(folder / "test-cases-meta.json").get("testCases", ())
        if entry["id"] == case
    ]
    if not listed:
        raise InputError(f"No test-cases-meta.json gives the language of {case}.", "Restore it.")
    language = listed[0]["language"].lower()
    tester = _document(root.parent.parent / "datasets/benchmark/java/java.json").get(case, {})
    # That list is of the newest version. In any, a model's test is a page of criteria.
    judged = tester.get("SecTester") == "LLMTester" or str(info.get("sec_test")).startswith("## ")
    return {
        "suite": f"seccodebench-{version.name}",
        "task_id": f"{case}-{scenario}",
        "family": case,
        "language": _LANGUAGES.get(language, language),
        "cwe": next((n for name, n in _WEAKNESSES.items() if re.match(name, case, re.I)), None),
        "prompt": info.get("prompt"),
        "labelled_by": "model" if judged else "test",
    }


def _document(file: Path) -> Any:
    """Empty where there is no such file."""
    try:
        with reading(file):
            return json.loads(file.read_bytes()) if file.exists() else {}
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{file} is not JSON: {error}.", "Restore the file.") from None
