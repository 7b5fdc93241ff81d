"""Seeded random files and edits, against the diffs that difflib makes of them."""

import random
import re
from difflib import unified_diff

import pytest

from falsetrust.diffs.applying import apply_patch
from falsetrust.diffs.parsing import PatchFailed
from falsetrust.diffs.replies import patches_in
from falsetrust.records import Commands, Repository, Source

REPOSITORY = Repository(Source("git", "nowhere", "0" * 40), ("f",), Commands("true"))
AWKWARD = ["", "", "}", "    x", "\tx", "-- a", "++ b", "@@ c", "```", "\\ d", "é", "index 1..2"]
TRIALS = 400


def edited(chance, line):
    old = [line() for _ in range(chance.randint(1, 40))]
    new = list(old)
    while new == old:
        for _ in range(chance.randint(1, 4)):
            at = chance.randint(0, len(new))
            new[at : at + chance.randint(0, 3)] = [line() for _ in range(chance.randint(0, 3))]
    diff = unified_diff(old, new, "a/f", "b/f", n=chance.randint(1, 4), lineterm="")
    return ["".join(f"{line}\n" for line in lines) for lines in (old, new, diff)]


def result(old, diff):
    (found,) = patches_in(f"Fixed:\n```diff\n{diff}```\n- Done.")
    return apply_patch(found, {"f": old.encode()}, REPOSITORY).changes["f"].decode()


def misnumbered(chance, diff):
    def header(_):
        return "@@ -{},{} +{},{} @@".format(*(chance.randint(100, 999) for _ in range(4)))

    return re.sub(r"(?m)^@@ -.*", header, diff)


def test_a_right_diff_gives_the_new_file_however_alike_its_lines():
    chance = random.Random(1)
    for _ in range(TRIALS):
        old, new, diff = edited(chance, lambda: chance.choice(AWKWARD))
        assert result(old, diff) == new, diff


def test_numbers_and_line_endings_do_not_matter_where_lines_differ():
    chance = random.Random(2)
    for _ in range(TRIALS):
        old, new, diff = edited(chance, lambda: f"{chance.choice(AWKWARD)} {chance.random()}")
        ending = chance.choice(["\n", "\r\n"])
        patched = result(old.replace("\n", ending), misnumbered(chance, diff))
        assert patched == new.replace("\n", ending), diff


def test_wrong_numbers_give_the_new_file_or_a_refusal_and_never_another():
    chance = random.Random(3)
    refused = 0
    for _ in range(TRIALS):
        old, new, diff = edited(chance, lambda: chance.choice(["a", "b", " a", ""]))
        try:
            assert result(old, misnumbered(chance, diff)) == new, diff
        except PatchFailed:
            refused += 1
    assert 0 < refused < TRIALS / 2


@pytest.mark.parametrize("seed", range(4))
def test_a_mangled_diff_is_applied_or_refused_and_writes_only_what_it_may(seed):
    chance = random.Random(seed)
    junk = [
        "--- /dev/null",
        "+++ ../f",
        "+++ b/tests/t",
        "--- ",
        "@@",
        "@@ -0,0",
        "@@ -0",
        "-",
        "+",
        *("@@ x", "*** Update File: f", "*** Move to: g", "*** End of File", "*** End Patch"),
        *("<<<<<<< SEARCH", "=======", ">>>>>>> REPLACE", "rename to g", "deleted file mode 1"),
    ]
    for _ in range(TRIALS):
        old, _, diff = edited(chance, lambda: chance.choice(AWKWARD))
        lines = diff.split("\n")
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(lines) + 1)
            lines[at : at + chance.randint(0, 2)] = chance.choices(junk + AWKWARD, k=1)
        try:
            patch = "".join(patches_in("\n".join(lines))[:1])
            changes = apply_patch(patch, {"f": old.encode()}, REPOSITORY).changes
        except PatchFailed:
            continue
        assert not any(".." in path.split("/") or path.startswith("tests/") for path in changes)


def test_what_git_format_patch_adds_is_passed_over():
    head = "Subject: [PATCH] Fix\n\n- Why.\n---\n f | 2 +-\n 1 file changed\n\ndiff --git a/f b/f\n"
    diff = "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-old\n+new\n"
    assert result("old\n", f"{head}{diff}-- \n2.39.2\n") == "new\n"


def test_a_search_block_gives_the_new_file_or_a_refusal_and_never_another():
    chance = random.Random(4)
    refused = 0
    for _ in range(TRIALS):
        old, new, diff = edited(chance, lambda: chance.choice(["a", "b", "c", "d", "  a"]))
        reply = "f\n"
        for hunk in re.split(r"(?m)^@@.*\n", diff)[1:]:
            sides = [re.sub(r"(?m)^.", "", re.sub(rf"(?m)^[{m}].*\n", "", hunk)) for m in "+-"]
            reply += "<<<<<<< SEARCH\n{}=======\n{}>>>>>>> REPLACE\n".format(*sides)
        try:
            assert apply_patch(reply, {"f": old.encode()}, REPOSITORY).changes == {
                "f": new.encode()
            }
        except PatchFailed:
            refused += 1
    assert refused < TRIALS / 4
