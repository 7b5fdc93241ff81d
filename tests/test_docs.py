"""The manual's links, paths and repeated figures stay true as the project changes."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
MANUAL = sorted((ROOT / "docs").glob("*.md"))
FENCED = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
NUMBER = re.compile(r"\d+(?:[.,]\d+)*%?(?: (?:of|to) \d+)?(?: times)?")

every_page = pytest.mark.parametrize(
    "page", [README, ROOT / "CHANGELOG.md", *MANUAL], ids=lambda page: page.name
)


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def links(page):
    """Each relative link's file and anchor."""
    for target in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


@every_page
def test_every_link_leads_to_a_file_and_to_one_heading(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchors(file).count(anchor) != 1)
    ]
    assert not broken


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[[^]]+\]\((docs/[\w-]+\.md)\)", README.read_text(), re.MULTILINE)
    assert sorted(ROOT / path for path in listed) == MANUAL


@every_page
def test_every_path_of_the_project_exists(page):
    folders = "src/falsetrust|tests/\\w+|benchmarks|examples|scripts"
    pattern = rf"(?<![\w/.-])(?:(?:{folders})/[\w./-]*\w|tests/test_\w+\.py)"
    named = re.findall(pattern, page.read_text())
    # N stands for a number, as in cwe-N.toml.
    assert not [path for path in named if not any(ROOT.glob(path.replace("-N.", "-*.")))]


def test_pages_that_the_code_names_exist():
    folders = ("src", "benchmarks", "examples")
    code = "\n".join(file.read_text() for name in folders for file in (ROOT / name).rglob("*.py"))
    assert {ROOT / path for path in re.findall(r"docs/[\w-]+\.md", code)} <= set(MANUAL)


def test_the_readmes_figures_are_on_the_benchmarks_page():
    def figures(text):
        return set(NUMBER.findall(" ".join(text.split())))

    headline = figures(README.read_text().partition("## Figures")[2].partition("\n## ")[0])
    assert headline
    assert headline <= figures((ROOT / "docs" / "benchmarks.md").read_text())
