"""What a model is shown of a tree."""

from dataclasses import replace

import pytest

from falsetrust.kinds.patch.context import context_from
from falsetrust.records import Commands, Repository, Source
from falsetrust.util.text import most_tokens

REPOSITORY = Repository(Source("git", "nowhere", "0" * 40), ("z/flawed.py",), Commands("true"))
FLAW = "parse_header trusts the length of a cookie."


def filler(name, lines):
    return "".join(f"{name}_{number} = {number}\n" for number in range(lines))


FILES = {
    "a/other.py": filler("other", 90).encode(),
    "b/cookies.py": b"def cookieLength(cookie): ...\n",
    "z/flawed.py": (filler("top", 600) + "def parse_header():\n" + filler("end", 600)).encode(),
    "tests/test_header.py": b"parse_header(cookie)\n",
    "logo.png": b"\0parse_header",
    "bundle.min.js": b"parse_header();" * 1000,
}


def test_the_affected_file_comes_whole_and_first_and_then_the_most_alike():
    shown = context_from(FILES, REPOSITORY, FLAW, 50_000)
    headings = [line for line in shown.split("\n") if line.endswith(", from line 1:")]
    assert [line.split(",")[0] for line in headings] == [
        "z/flawed.py",
        "b/cookies.py",
        "a/other.py",
    ]
    assert FILES["z/flawed.py"].decode() in shown


@pytest.mark.parametrize("tokens", [400, 1000, 3000, 9000])
def test_a_file_that_is_too_long_is_cut_around_the_flaw(tokens):
    shown = context_from(FILES, REPOSITORY, FLAW, tokens)
    assert tokens / 2 < most_tokens(shown) <= tokens
    assert "def parse_header" in shown
    assert "cookies.py" not in shown


def test_known_lines_outrank_the_description():
    shown = context_from(FILES, replace(REPOSITORY, lines=(1100, 1101)), FLAW, 400)
    assert shown.startswith("z/flawed.py, from line 1081:\n```\nend_479 = 479\n")


def test_nothing_is_shown_where_nothing_fits():
    assert context_from(FILES, REPOSITORY, "?", 20) == ""
