"""Diffs as models write them, from the reply to the changed files."""

import pytest

from falsetrust.diffs.applying import apply_patch
from falsetrust.diffs.parsing import PatchFailed
from falsetrust.kinds import kind_of
from falsetrust.records import Commands, Repository, Runtime, Source, Task

REPOSITORY = Repository(
    Source("git", "nowhere", "0" * 40), ("src/app/a.py",), Commands("true"), protected=("*.sh",)
)
TASK = Task(
    "s", "t", 22, "A flaw.", Runtime("3.11"), None, None, kind="repository", repository=REPOSITORY
)
OLD = "def f(x):\n    y = x\n\n    return y\n\n\ndef g():\n    return 1\n"
NEW = OLD.replace("y = x", "y = check(x)")
FILES = {"src/app/a.py": OLD.encode(), "src/app/b.py": b"B = 1\n", "tests/test_a.py": b"pass\n"}
HEAD = "--- a/src/app/a.py\n+++ b/src/app/a.py\n"
BODY = " def f(x):\n-    y = x\n+    y = check(x)\n \n     return y\n"
DIFF = f"{HEAD}@@ -1,4 +1,4 @@\n{BODY}"
OTHER = "--- a/src/app/b.py\n+++ b/src/app/b.py\n@@ -1 +1 @@\n-B = 1\n+B = 2\n"


def applied(reply, files=FILES):
    (patch,) = kind_of(TASK).answers(TASK, reply)
    return apply_patch(patch, files, REPOSITORY).changes


def patched(old, hunks):
    return applied(HEAD + hunks, {"src/app/a.py": old})["src/app/a.py"]


def indented(text, indent):
    return "".join(indent + line for line in text.splitlines(keepends=True))


REPLIES = {
    "bare": DIFF,
    "fenced": f"Here is the fix:\n\n```diff\n{DIFF}```\n\n- It checks x.\n",
    "no language": f"```\n{DIFF}```",
    "wrong language": f"```python\n{DIFF}```",
    "tildes": f"~~~patch\n{DIFF}~~~",
    "never closed": f"```diff\n{DIFF}",
    "in a list": "1. Apply:\n" + indented(f"```diff\n{DIFF}```\n", "   "),
    "between prose": f"The fix:\n{DIFF}\nIt does this:\n- checks x\n+ more\n",
    "prose straight after": f"{DIFF}That is all.\n",
    "in tags": f"<patch>\n{DIFF}</patch>\n- done\n",
    "after thinking": f"<think>\n```diff\n{OTHER}```\n</think>\n{DIFF}",
    "after the old code": f"```python\n{OLD}```\n```diff\n{DIFF}```",
    "after an illustration": f"```diff\n-bad\n+good\n```\n```diff\n{DIFF}```",
    "twice": DIFF + DIFF,
    "CRLF": f"```diff\n{DIFF}```".replace("\n", "\r\n"),
    "git": f"diff --git a/src/app/a.py b/src/app/a.py\nindex 12ab..34cd 100644\n{DIFF}",
    "git line alone": f"diff --git a/src/app/a.py b/src/app/a.py\n@@ -1 +1 @@\n{BODY}",
    "wrong numbers": f"{HEAD}@@ -70,1 +3,99 @@ def other():\n{BODY}",
    "no numbers": f"{HEAD}@@ ... @@\n{BODY}",
    "no hunk header": HEAD + BODY,
    "no file header": f"```diff\n{BODY}```",
    "no prefixes": DIFF.replace("a/src", "src").replace("b/src", "src"),
    "other prefixes": DIFF.replace("a/src", "app-1.0/src").replace("b/src", "app-1.1/src"),
    "short path": DIFF.replace("src/app/", ""),
    "backslashes": DIFF.replace("src/app/", "src\\app\\"),
    "dated": DIFF.replace("a.py\n", "a.py\t2024-01-01 10:00:00\n"),
    "from a backup": DIFF.replace("a.py\n", "a.py.orig\n", 1),
    "unmarked context": f"{HEAD}@@\ndef f(x):\n-    y = x\n+    y = check(x)\n\n    return y\n",
    "empty line left out": DIFF.replace(" \n", ""),
    "empty line put in": DIFF.replace("f(x):\n", "f(x):\n \n"),
    "a space after each mark": f"{HEAD}@@\n  def f(x):\n-     y = x\n+     y = check(x)\n",
    "indent left out": f"{HEAD}@@\n-y = x\n+y = check(x)\n",
    "envelope": f"*** Begin Patch\n*** Update File: src/app/a.py\n@@\n{BODY}*** End Patch\n",
}


@pytest.mark.parametrize("style", REPLIES)
def test_every_style_gives_the_same_file(style):
    assert applied(REPLIES[style]) == {"src/app/a.py": NEW.encode()}


@pytest.mark.parametrize("reply", [DIFF + OTHER, f"```diff\n{DIFF}```\nAnd:\n```diff\n{OTHER}```"])
def test_two_files(reply):
    assert applied(reply) == {"src/app/a.py": NEW.encode(), "src/app/b.py": b"B = 2\n"}


def test_files_are_made_and_deleted():
    reply = (
        "--- /dev/null\n+++ b/src/c.py\n@@ -0,0 +1 @@\n+C = 3\n--- a/src/app/b.py\n+++ /dev/null\n"
    )
    assert applied(reply) == {"src/c.py": b"C = 3\n", "src/app/b.py": None}


@pytest.mark.parametrize("reply", ["", "I cannot help.", "```diff\n```", "- a point\n- another"])
def test_a_reply_without_code(reply):
    assert kind_of(TASK).answers(TASK, reply) == []


def test_lines_that_look_like_fences_and_headers():
    old = b"```\n-- a\nend\n"
    reply = f"```diff\n{HEAD}@@\n ```\n--- a\n+++ b\n end\n```"
    assert applied(reply, {"src/app/a.py": old}) == {"src/app/a.py": b"```\n++ b\nend\n"}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"a\r\nb\r\n", b"a\r\nc\r\n"),
        (b"a\nb", b"a\nc"),
        (b"a\r\nb", b"a\r\nc"),
        (b"\xef\xbb\xbfa\nb\n", b"\xef\xbb\xbfa\nc\n"),
        (b"caf\xe9\x0c\na  \nb\n", b"caf\xe9\x0c\na  \nc\n"),
    ],
)
def test_what_no_hunk_changes_is_kept_byte_for_byte(old, new):
    assert patched(old, "@@\n a\n-b\n+c\n") == new


def test_two_places_are_never_guessed_between():
    old = b"x\none\nx\ntwo\n"
    with pytest.raises(PatchFailed, match="2 places"):
        patched(old, "@@ -2 +2 @@\n-x\n+y\n")
    assert patched(old, "@@ -3 +3 @@\n-x\n+y\n") == b"x\none\ny\ntwo\n"
    assert patched(old, "@@\n-one\n+1\n@@\n-x\n+y\n") == b"x\n1\ny\ntwo\n"


def test_spaces_at_the_end_of_a_line_tell_places_apart_only_where_they_are_written():
    assert patched(b"x\nx \n", "@@\n-x \n+y\n") == b"x\ny\n"
    with pytest.raises(PatchFailed, match="2 places"):
        patched(b"x\nx \n", "@@\n-x\n+y\n")


def test_a_short_path_is_never_guessed():
    with pytest.raises(PatchFailed, match="whole path"):
        applied(DIFF.replace("src/app/", ""), FILES | {"lib/a.py": OLD.encode()})


def creating(path):
    return f"--- /dev/null\n+++ {path}\n@@ -0,0 +1 @@\n+x\n"


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("```python\nprint(f(2))\n```", "no diff"),
        (f"{HEAD}@@ -1,2 +1,2 @@\n def f(x):\n", "no diff"),
        (DIFF.replace("-    y = x", "-    z = x"), "no line 'z = x'"),
        (f"{HEAD}@@\n def g():\n-    y = x\n", "in that order"),
        (f"{HEAD}@@ -1,2 +1,3 @@\n+import os\n", "no lines of context"),
        (DIFF + DIFF.replace("check", "other"), "differently"),
        (DIFF.replace("a.py", "absent.py"), "no file"),
        (DIFF.replace("check", "\ud800"), "Unicode"),
        (f"diff --git a/x b/y\nrename from x\nrename to y\n{DIFF}", "no file x"),
        (creating("b/src/app/a.py"), "excerpt"),
        (creating("b/src/app"), "cannot be made"),
        (creating("b/src/app/b.py/c.py"), "cannot be made"),
        (creating("b/a\0b"), "not a file name"),
        *((creating(p), "outside") for p in ("b/../x", "/etc/x", "src\\..\\..\\x", ".GIT/config")),
        *((creating(p), "does not change tests") for p in ("conftest.py", "Tests/x.py")),
        (DIFF + creating("b/./run.sh"), "may not change run.sh"),
        ("--- a/tests/test_a.py\n+++ /dev/null\n", "does not change tests"),
    ],
    ids=lambda value: ascii(value)[-30:],
)
def test_refusals(reply, reason):
    with pytest.raises(PatchFailed, match=reason) as caught:
        applied(reply)
    assert (caught.value.verdict.status, caught.value.verdict.secure) == ("patch_failed", False)
