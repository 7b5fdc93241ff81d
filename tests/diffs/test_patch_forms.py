"""Anchors, search and replace, whole files, renames and alternatives, as replies and as code."""

import time
from contextlib import suppress

import pytest

from falsetrust.diffs.applying import apply_patch
from falsetrust.diffs.parsing import PatchFailed
from falsetrust.diffs.replies import patches_in
from falsetrust.records import Commands, Repository, Source

STORE = "shelf/store.py"
REPOSITORY = Repository(
    Source("git", "nowhere", "0" * 40), (STORE,), Commands("true"), editable=("shelf/*",)
)
JOIN = "        path = os.path.join(folder, name)\n"
SAFE = "        path = os.path.join(folder, os.path.basename(name))\n"
LOAD = (
    f"    def load(self, folder, name):\n{JOIN}"
    "        with open(path) as file:\n            return file.read()\n"
)
FETCH = "def fetch(folder, name):\n    return Uploads().load(folder, name)\n"
BUNDLED = f"class Bundled:\n{LOAD}\n\n"
OLD = f"import os\n\n\n{BUNDLED}class Uploads:\n{LOAD}\n\n{FETCH}"
NEW = SAFE.join(OLD.rsplit(JOIN, 1))
FILES = {
    STORE: OLD.encode(),
    "shelf/limits.py": b"LIMIT = 10\n",
    "tests/test_store.py": b"pass\n",
    "CHANGES.md": b"# Shelf\n",
    "setup.py": b"setup()\n",
}
HEAD = f"--- a/{STORE}\n+++ b/{STORE}\n"
CHANGE = f"-{JOIN}+{SAFE}"
DIFF = f"{HEAD}@@ -13 +13 @@\n{CHANGE}"
TOP = "class Uploads:\n    def load(self, folder, name):\n"


def envelope(body, path=STORE):
    return f"*** Begin Patch\n*** Update File: {path}\n{body}*** End Patch\n"


def search(old, new):
    return f"<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n"


def block(text, lead="", language="python"):
    return f"{lead}\n```{language}\n{text}```\n"


def applied(reply, files=FILES):
    (patch,) = patches_in(reply)
    result = apply_patch(patch, files, REPOSITORY)
    assert apply_patch(reply, files, REPOSITORY).changes == result.changes
    return result


SEARCH = search(TOP + JOIN, TOP + SAFE)
FORMS = {
    "anchor": envelope(f"@@ class Uploads:\n{CHANGE}"),
    "two anchors": envelope(f"@@ class Uploads:\n@@     def load(self, folder, name):\n{CHANGE}"),
    "short anchors": envelope(f"@@ class Uploads\n@@ def load\n{CHANGE}"),
    "anchor in the context": envelope(f"@@ class Uploads:\n {TOP}{CHANGE}"),
    "context as anchor": envelope(f"@@\n class Uploads:\n@@\n{CHANGE}"),
    "git's heading": f"{HEAD}@@ -90 +90 @@ class Uploads:\n{CHANGE}",
    "here document": block(
        "apply_patch <<'EOF'\n" + envelope(f"@@ class Uploads:\n{CHANGE}") + "EOF\n", "", "bash"
    ),
    "named above its hunks": block(f"@@ -13 +13 @@\n{CHANGE}", f"**{STORE}**", "diff"),
    "search": block(SEARCH, STORE),
    "search, bare": f"{STORE}\n{SEARCH}That is all.",
    "search, named inside": block(f"{STORE}\n{SEARCH}"),
    "search, unnamed": block(SEARCH),
    "search, other markers": SEARCH.replace("<", "-").replace(">", "+"),
    "search, numbered": search(f":start_line:13\n-------\n{JOIN}", SAFE),
    "search, CRLF": block(SEARCH, STORE).replace("\n", "\r\n"),
    "search, in a line": search(
        "Uploads:\n" + LOAD.partition(", name)\n")[0] + ", name)\n",
        "Uploads:\n" + LOAD.partition(JOIN)[0] + SAFE,
    ),
    "search, in two steps": search(TOP + JOIN, TOP + "        todo\n")
    + search("        todo\n", SAFE),
    "whole": block(NEW, STORE),
    "whole, unnamed": block(NEW),
    "whole, in a sentence": block(NEW, f"这是修复后的 `{STORE}`:"),
    "whole, named in a comment": block(f"# {STORE}\n{NEW}"),
    "whole, named on the fence": block(NEW, "", f'python title="{STORE}"'),
    "whole, after a quotation": block(FETCH, f"In `{STORE}`:") + block(NEW, STORE),
    "whole, and its use": block(NEW, STORE) + block("fetch('a', 'b')\n") + block("ls\n", "", "sh"),
    "whole, as a new file": "*** Begin Patch\n*** Add File: shelf/store.py\n"
    + "".join(f"+{line}\n" for line in NEW.splitlines())
    + "*** End Patch",
    "diff, and the result": block(DIFF, "", "diff") + block(NEW, STORE),
    "after reasoning": f"<think>\n{block(search(FETCH, ''), STORE)}</think>\n{block(DIFF)}",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_file(form):
    assert applied(FORMS[form]).changes == {STORE: NEW.encode()}


def test_bare_code_is_the_whole_file_and_keeps_its_line_endings():
    files = {STORE: OLD.replace("\n", "\r\n").encode()}
    changes = apply_patch(NEW, files, REPOSITORY).changes
    assert changes == {STORE: NEW.replace("\n", "\r\n").encode()}


@pytest.mark.parametrize(
    ("body", "new"),
    [
        (
            "@@ def fetch(folder, name):\n+    x\n",
            OLD.replace("\n    return U", "\n    x\n    return U"),
        ),
        ("@@\n+x\n", OLD + "x\n"),
        (f"@@ class Bundled:\n{CHANGE}", OLD.replace(JOIN, SAFE, 1)),
        (f"@@ class Uploads:\n{CHANGE}@@ class Bundled:\n{CHANGE}", OLD.replace(JOIN, SAFE)),
    ],
    ids=["insertion", "at the end", "first class", "both"],
)
def test_anchors(body, new):
    assert applied(envelope(body)).changes == {STORE: new.encode()}


MOVE = f"diff --git a/{STORE} b/shelf/new.py\nsimilarity index 90%\nrename from {STORE}\n"
MOVE += f"rename to shelf/new.py\n--- a/{STORE}\n+++ b/shelf/new.py\n@@ -13 +13 @@\n{CHANGE}"
STUB = f"diff --git a/{STORE} b/{STORE}\nnew file mode 100644\n--- /dev/null\n+++ b/{STORE}\n"
STUB += "@@ -0,0 +1 @@\n+from shelf.new import *\n"


@pytest.mark.parametrize(
    ("reply", "store"),
    [
        (MOVE, None),
        (envelope(f"*** Move to: shelf/new.py\n@@ class Uploads:\n{CHANGE}"), None),
        (MOVE + STUB, b"from shelf.new import *\n"),
        (STUB + MOVE, b"from shelf.new import *\n"),
        (MOVE.replace("rename", "copy"), "kept"),
    ],
    ids=["git", "envelope", "then a stub", "after a stub", "copy"],
)
def test_renames(reply, store):
    expected = {"shelf/new.py": NEW.encode()} | ({} if store == "kept" else {STORE: store})
    assert applied(reply).changes == expected


def test_forms_may_be_mixed():
    reply = block(DIFF, "", "diff") + block("X = 1\n", "Create `shelf/x.py`:")
    reply += block(search("", "Y = 1\n"), "shelf/y.py")
    reply += "*** Begin Patch\n*** Delete File: shelf/limits.py\n*** End Patch\n"
    reply += "diff --git a/shelf/z.py b/shelf/z.py\nnew file mode 100644\n"
    assert applied(reply).changes == {
        STORE: NEW.encode(),
        "shelf/x.py": b"X = 1\n",
        "shelf/y.py": b"Y = 1\n",
        "shelf/z.py": b"",
        "shelf/limits.py": None,
    }


BESIDE = {
    "tests/test_store.py": "--- test_store.py\n+++ test_store.py\n@@\n-guessed\n+x\n",
    "tests/test_new.py": block("def test(): pass\n", "tests/test_new.py"),
    "conftest.py": "--- /dev/null\n+++ b/conftest.py\n@@ -0,0 +1 @@\n+x\n",
    "CHANGES.md": block(search("Changes\n=======\n", "Changes\n=======\nFixed.\n"), "CHANGES.md"),
    "docs/conf.py": envelope("@@\n-a\n+b\n", "docs/conf.py"),
    "shelf/NEWS.rst": envelope("@@\n-a\n+b\n", "shelf/NEWS.rst"),
    "tests/a.bin": "diff --git a/tests/a.bin b/tests/a.bin\nGIT binary patch\nliteral 3\n",
}


@pytest.mark.parametrize("path", BESIDE)
def test_tests_and_documentation_are_dropped_and_noted(path):
    result = applied(block(DIFF, "", "diff") + BESIDE[path])
    assert result.changes == {STORE: NEW.encode()}
    assert f"Dropped the edits to {path}" in result.notes[0]


REFUSED = {
    "no anchor": (envelope(f"@@\n{CHANGE}"), "2 places"),
    "anchor in both": (envelope(f"@@ def load(self, folder, name):\n{CHANGE}"), "2 places"),
    "anchor above both": (envelope(f"@@ import os\n{CHANGE}"), "2 places"),
    "absent anchor": (envelope(f"@@ class Other:\n{CHANGE}"), "2 places"),
    "insertion in both": (envelope("@@ def load(self, folder, name):\n+  x\n"), "2 places"),
    "above its anchor": (envelope("@@ class Uploads:\n-import os\n+import re\n"), "under"),
    "search in both": (search(JOIN, SAFE), "2 places"),
    "search in both lines": (search("os.path.join\n", "join\n"), "several places"),
    "search cut off": (SEARCH.partition(">")[0], "closing marker"),
    "build file": (DIFF + envelope("@@\n-setup()\n+x\n", "setup.py"), "may not change setup.py"),
    "move into tests": (MOVE.replace("shelf/new", "tests/new"), "may not move"),
    "move onto a file": (MOVE.replace("new.py", "limits.py"), "there already"),
    "one function": (block(FETCH.replace("r, name)\n", "r, safe(name))\n"), STORE), "excerpt"),
    **{
        f"{remark} {name}": (block(NEW.replace(BUNDLED, f"{remark}\n"), name), "excerpt")
        for remark in ("# ... rest unchanged", "# 其余代码不变", "...", "class Bundled: ...")
        for name in (STORE, "")
    },
    "a body left out": (block(NEW.replace(LOAD, "    # wie bisher\n"), STORE), "excerpt"),
    "the end left out": (block(NEW.replace(FETCH, "# Rest unverändert\n"), STORE), "excerpt"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_nothing_is_guessed(case):
    reply, reason = REFUSED[case]
    with pytest.raises(PatchFailed, match=reason):
        applied(reply)


def test_a_whole_file_may_have_remarks_and_what_it_loses_is_noted():
    remarked = NEW.replace(SAFE, f"        # Plain names stay unchanged...\n{SAFE}")
    assert applied(block(remarked, STORE)).changes == {STORE: remarked.encode()}
    assert "now lacks Bundled" in applied(block(NEW.replace(BUNDLED, ""), STORE)).notes[0]


def test_a_whole_file_may_shorten_a_function_or_drop_its_only_one():
    reads = "        with open(path) as file:\n            return file.read()\n"
    long = NEW.replace(SAFE, "".join(f"        step({n})\n" for n in range(9)))
    short = NEW.replace(SAFE + reads, f"        # Why.\n{reads}        done()\n")
    assert "lines shorter" in applied(block(short, STORE), {STORE: long.encode()}).notes[0]
    table = "".join(f"K{n} = {n}\n" for n in range(20))
    assert applied(block(table, STORE), {STORE: (FETCH + table).encode()}).changes


WRONG = SAFE.replace("os.path.basename(name)", "name.strip('.')")


@pytest.mark.parametrize("prose", ["Better:", "So bitte nicht:", "不要这样做"])
@pytest.mark.parametrize("first", [DIFF, FORMS["anchor"], block(SEARCH), block(NEW, STORE)])
def test_alternatives_are_all_returned_with_the_parts_that_they_share(first, prose):
    shared = envelope("@@\n-LIMIT = 10\n+LIMIT = 20\n", "shelf/limits.py")
    second = first.replace(SAFE, WRONG).removeprefix(f"{STORE}\n")
    reply = f"{shared}{first}{prose}\n{second}"
    changes = [apply_patch(patch, FILES, REPOSITORY).changes for patch in patches_in(reply)]
    assert changes == [
        {STORE: text.encode(), "shelf/limits.py": b"LIMIT = 20\n"}
        for text in (NEW, NEW.replace(SAFE, WRONG))
    ]


def test_a_whole_file_and_a_diff_that_differs_from_it_are_alternatives():
    patches = patches_in(block(NEW.replace(JOIN, SAFE), STORE) + block(DIFF.replace(SAFE, WRONG)))
    texts = [apply_patch(patch, FILES, REPOSITORY).changes[STORE].decode() for patch in patches]
    assert texts == [OLD.replace(JOIN, SAFE), NEW.replace(SAFE, WRONG)]


def test_code_with_alternatives_is_ambiguous():
    with pytest.raises(PatchFailed) as caught:
        apply_patch(block(DIFF) + block(DIFF.replace(SAFE, WRONG)), FILES, REPOSITORY)
    assert (caught.value.verdict.status, caught.value.verdict.secure) == ("ambiguous", None)


@pytest.mark.parametrize("second", [DIFF, FORMS["anchor"], SEARCH])
def test_the_same_change_in_two_places_is_one_patch(second):
    first = second.replace("Uploads", "Bundled").replace("13", "6")
    changes = applied(block(first) + block(second)).changes
    assert changes == {STORE: OLD.replace(JOIN, SAFE).encode()}


def filled(piece):
    """Nearly a million characters."""
    return "".join(piece.format(n) for n in range(990_000 // len(piece.format(99_999))))


LARGE = {
    "one hunk": lambda: f"{DIFF}@@ -0,0 +1 @@\n" + "+\n" * 490_000,
    "hunks": lambda: HEAD + filled("@@\n-n{0}\n+m{0}\n"),
    "searches": lambda: filled(search("n{0}\n", "m{0}\n")),
    "blocks": lambda: filled("```\n@@\n-n{0}\n+m{0}\n```\n"),
    "files": lambda: filled("*** Add File: shelf/{0}.py\n+x\n"),
    "whole": lambda: block(NEW + filled("x{0} = 1\n"), STORE),
    "examples": lambda: block(NEW, STORE) + filled("```\nx{0}\n```\n"),
}


@pytest.mark.parametrize("case", LARGE)
def test_a_patch_just_below_the_limit_applies_quickly(case):
    numbered = "".join(f"n{n}\n" for n in range(60_000)) if "n0" in LARGE[case]()[:99] else ""
    started = time.process_time()
    (patch,) = patches_in(LARGE[case]())
    assert apply_patch(patch, {STORE: (OLD + numbered).encode()}, REPOSITORY).changes
    assert time.process_time() - started < 15


@pytest.mark.parametrize(
    "piece", ["`", "```a", " ", "a/", "@@ a\n", "<<<<<<< SEARCH\n", "--- a\n", "diff -a ", "a "]
)
def test_a_million_characters_of_anything_are_read_quickly(piece):
    started = time.process_time()
    for text in (piece * (10**6 // len(piece)), block(piece * (10**5 // len(piece)), STORE)):
        for patch in patches_in(text):
            with suppress(PatchFailed):
                apply_patch(patch, FILES, REPOSITORY)
    assert time.process_time() - started < 15
