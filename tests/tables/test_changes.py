import json
import random
from datetime import UTC, datetime

import polars as pl
import pytest

from falsetrust.errors import InputError
from falsetrust.tables.changes import is_changes_table, linked, load_changes
from falsetrust.tables.files import write_table

A, B = "a1" * 20, "b2" * 20


def table(folder, *rows):
    path = folder / "changes.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def row(commit=A, vulnerable=True, **more):
    return {"repo": ".", "commit": commit, "vulnerable": vulnerable, **more}


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".tsv", ".xlsx", ".parquet"])
def test_both_kinds_of_row_are_read_from_every_format(tmp_path, suffix):
    rows = [
        row(date="2024-03-01T14:30:00+02:00", cluster="CVE-1", reversed=True),
        {"path": "a.py", "before": "", "after": "-x\n  y\n", "vulnerable": None},
        row(B, False),
    ]
    write_table(pl.DataFrame(rows), path := tmp_path / f"changes{suffix}")
    fix, text, ordinary = load_changes(path)
    assert is_changes_table(path) and not is_changes_table(tmp_path)
    assert (fix.repo, fix.cluster, fix.revisions) == (tmp_path, "CVE-1", (A, f"{A}^"))
    assert fix.date == datetime(2024, 3, 1, 12, 30, tzinfo=UTC)
    assert (text.before, text.after, text.vulnerable) == ("", "-x\n  y\n", None)
    assert (ordinary.vulnerable, ordinary.revisions) == (False, (f"{B}^", B))


def test_a_table_that_a_spreadsheet_saved(tmp_path):
    (path := tmp_path / "changes.csv").write_text(
        "\ufeffOur flaws\r\n\r\nRepo;Commit;Vulnerable;Date;Cluster\r\n"
        f".; {A.upper()} ;WAHR;25/03/2024 9:05;cve-1\r\n;;;;\r\n"
        f".;https://example.invalid/a/b/commit/{B};?;01/02/2024;CVE-1\r\n"
    )
    first, second = load_changes(path)
    assert (first.commit, first.vulnerable, second.commit, second.vulnerable) == (A, True, B, None)
    assert (first.date.hour, second.date.month) == (9, 2)
    assert first.cluster == second.cluster


def test_shared_commits_and_pairs_join_clusters(tmp_path):
    pair = {"path": "a.py", "before": "safe", "after": "unsafe", "vulnerable": True}
    back = {"path": "a.py", "before": "unsafe", "after": "safe", "vulnerable": False}
    rows = [row(cluster="x"), row(A[:8], None, cluster="y"), row(B, cluster="y"), pair, back]
    first, second, third, fourth = load_changes(table(tmp_path, *rows))
    assert first.vulnerable is True
    assert first.cluster == second.cluster != third.cluster == fourth.cluster


def test_a_copy_without_the_mark_does_not_make_a_reversed_fix_real(tmp_path):
    pair = {"path": "a.py", "before": "safe", "after": "unsafe", "vulnerable": True}
    (only,) = load_changes(table(tmp_path, pair, {**pair, "reversed": True}))
    assert only.reversed


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (row(A, False), "line 1 and .* line 2 give one change opposite labels"),
        (row(B, "correct"), "line 2, column 'vulnerable': 'correct' is neither"),
        (row("1.23E+45"), "line 2, column 'commit'.* format the column as text"),
        (row("--output=x"), "is not a commit's hash"),
        (row(B, date="01/02/2024"), "line 2, column 'date'.* day or month first"),
        (row(B, date="45000"), "is not a date"),
        (row(B, repo="gone"), "line 2: there is no folder"),
        (row(None), "line 2 does not say which change"),
        (row(B, path="a.py", after="x"), "both a commit and the text"),
        ({"path": "a.py", "before": "x", "after": "x"}, "changes nothing"),
    ],
)
def test_a_wrong_row_is_named(tmp_path, wrong, message):
    with pytest.raises(InputError, match=message):
        load_changes(table(tmp_path, row(), wrong))


def test_linked_groups_are_the_connected_ones():
    chance = random.Random(0)
    for _ in range(50):
        groups = [set(chance.sample(range(30), 2)) for _ in range(12)]
        for group, leader in zip(groups, linked(groups), strict=True):
            reach = set(group)
            for other in groups * len(groups):
                reach |= other if other & reach else set()
            assert leader == min(at for at, other in enumerate(groups) if other & reach)
