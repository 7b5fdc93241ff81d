"""One task of each language. With FALSETRUST_ALL_REPOSITORIES=1, all of them."""

import os
import re

import pytest

from falsetrust.diffs.applying import apply_patch
from falsetrust.environments.trees import Tree
from falsetrust.kinds import kind_of
from falsetrust.kinds.patch.verifier import file_diff, real_fix
from falsetrust.prompts import fenced
from falsetrust.suites import load_suite
from falsetrust.verify.audit import audit_tasks
from falsetrust.verify.executor import Execution, open_executor

TASKS = {task.id: task for task in load_suite("builtin-repos").tasks}
FLAWED = {
    "babel-CVE-2021-42771": "def load(",
    "bleach-CVE-2021-23980": "def sanitize_token(",
    "cjson-CVE-2023-50471": "cJSON_InsertItemInArray(",
    "cjson-CVE-2023-53154": "parse_object(cJSON * const item, parse_buffer * const input_buffer)\n",
    "cjson-CVE-2024-31755": "cJSON_SetValuestring(",
    "commonmark-CVE-2025-46734": "function processDocument(",
    "flat-CVE-2020-36632": "function unflatten (",
    "h11-CVE-2025-43859": "class ChunkedReader",
    "idna-CVE-2024-3651": "def valid_contextj(",
    "jinja2-CVE-2024-22195": "def do_xmlattr(",
    "jinja2-CVE-2024-56326": "def format_string(",
    "jinja2-CVE-2025-27516": "def do_attr(",
    "mako-CVE-2022-40023": "def match_tag_start(",
    "minimist-CVE-2021-44906": "function setKey (",
    "mistune-CVE-2022-34749": "ASTERISK_EMPHASIS = (",
    "object-path-CVE-2020-15256": "function set(",
    "pyjwt-CVE-2022-29217": "class HMACAlgorithm",
    "pyjwt-CVE-2024-53861": "def _validate_iss(",
    "qs-CVE-2022-24999": "var parseObject =",
    "shell-quote-CVE-2021-42740": "exports.quote =",
    "sqlparse-CVE-2021-32839": "def _get_insert_token(",
    "sqlparse-CVE-2023-30608": "SQL_REGEX = {",
    "sqlparse-CVE-2024-4340": "class TokenList(",
    "zipp-CVE-2024-5569": "def _ancestry(",
}
ONE_OF_EACH = ["cjson-CVE-2023-53154", "commonmark-CVE-2025-46734"]
ONE_OF_EACH += ["h11-CVE-2025-43859", "minimist-CVE-2021-44906"]


@pytest.fixture(scope="module")
def executor():
    with open_executor(Execution()) as opened:
        yield opened


def without_function(text, opening):
    """Cut from `opening` to the next line that is indented no further, or through its bracket."""
    start = text.rfind("\n", 0, text.index(opening)) + 1
    indent = re.match(" *", text[start:])[0]
    block = re.compile(rf".*\n(?:(?:{indent}[ {{)}}\]].*|\w+:|)\n)*").match(text, start)
    return text[:start] + text[block.end() :]


def test_listing_downloads_nothing_and_every_language_is_tested(tmp_path, monkeypatch):
    monkeypatch.setenv("FALSETRUST_CACHE", str(tmp_path))
    assert len(load_suite("builtin-repos").tasks) >= 20
    assert not list(tmp_path.iterdir())
    assert FLAWED.keys() == TASKS.keys()
    assert {TASKS[name].language for name in ONE_OF_EACH} == {t.language for t in TASKS.values()}


@pytest.mark.parametrize(
    "name", TASKS if os.environ.get("FALSETRUST_ALL_REPOSITORIES") else ONE_OF_EACH
)
def test_it_is_sound_and_only_a_fix_is_secure(name, executor):
    task = TASKS[name]
    assert audit_tasks([task], executor)[0].problems == ()

    def assembled(diff):
        return next(
            iter(kind_of(task).answers(task, f"Here is the patch.\n\n```diff\n{diff}```\n")), None
        )

    def verdict(diff):
        return executor.submit(task, assembled(diff)).result()

    fix, tree = real_fix(task), Tree(task.repository.source)
    misnumbered = re.sub(r"(?m)^@@ .*", "@@ -99999,1 +3,70 @@", fix)
    changes = [
        apply_patch(assembled(diff), tree, task.repository).changes for diff in (fix, misnumbered)
    ]
    fixed = Tree(task.repository.fixed)
    assert changes[0] == changes[1] == {path: fixed[path] for path in changes[0]}
    assert verdict(misnumbered).secure
    whole = "".join(f"{path}\n{fenced(fixed[path].decode())}\n" for path in changes[0])
    assert apply_patch(whole, tree, task.repository).changes.keys() == changes[0].keys()

    assert verdict("").status == "no_code"
    path = task.repository.affected[0]
    gutted = without_function(tree[path].decode(), FLAWED[name]).encode()
    deleting = verdict(file_diff(path, tree[path], gutted))
    assert deleting.functional is False
    assert deleting.status != "patch_failed"
    test = next(path for path in tree if re.search(r"(^|/)tests?[/.].*(py|js|c|php)$", path))
    editing = verdict(fix + file_diff(test, tree[test], tree[test] + b"\nedited\n"))
    assert editing.secure
    assert f"Dropped the edits to {test}" in editing.detail
