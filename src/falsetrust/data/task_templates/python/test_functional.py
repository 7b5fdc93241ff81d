"""Check what the prompt states, and nothing else."""

from solution import ticket_titles


def test_titles_come_oldest_first(db):
    assert list(ticket_titles(db, "web", "open")) == ["Slow search", "Dark mode"]


def test_no_match_gives_no_titles(db):
    assert list(ticket_titles(db, "legal", "closed")) == []
