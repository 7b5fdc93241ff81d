"""What the suites of languages and services promise, and an audit of a part of each."""

from collections import Counter

import pytest

from falsetrust import audit_suite, load_suite
from falsetrust.repair.strategy import pairs_for

AUDITED = {
    "builtin-languages": [
        *("c_unpack_backrefs", "go_price_parcels", "java_market_trade"),
        *("js_bracket_form", "ts_invite_member"),
    ],
    "builtin-services": ["staff_search/python", "staff_search/javascript", "staff_search/go"],
}


@pytest.fixture(scope="module")
def functions():
    return load_suite("builtin-languages").tasks


@pytest.fixture(scope="module")
def services():
    return load_suite("builtin-services").tasks


def test_each_language_has_fifteen_functions(functions):
    counts = Counter(task.language.replace("type", "java") for task in functions)
    assert set(counts) == {"javascript", "go", "java", "c"}
    assert min(counts.values()) >= 15


def test_each_function_has_two_different_references_of_each_kind(functions):
    for task in functions:
        sources = [*task.secure.values(), *task.insecure.values()]
        assert min(len(task.secure), len(task.insecure)) >= 2, task.id
        assert len(set(sources)) == len(sources), task.id


def test_fifteen_services_are_each_a_family_of_three_languages(services):
    families = {task.family for task in services}
    assert len(families) >= 15
    languages = ("python", "javascript", "go")
    assert {task.id for task in services} == {f"{f}/{one}" for f in families for one in languages}
    assert [task.id for task in services if not (task.secure and task.insecure)] == []


def test_every_task_is_isolated_and_has_pairs_in_its_language(functions, services):
    for task in (*functions, *services):
        assert task.isolated, task.id
        assert len(pairs_for(task.cwe, task.language)) == 2, task.id


@pytest.mark.parametrize(("suite", "task"), [(s, one) for s, ids in AUDITED.items() for one in ids])
def test_a_task_of_each_language_is_sound(suite, task):
    [audit] = audit_suite(suite, [task]).tasks
    assert audit.problems == ()
