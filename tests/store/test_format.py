import sqlite3
from contextlib import closing

import pytest

from falsetrust.errors import InputError
from falsetrust.store import RunReader, RunWriter, migrations
from falsetrust.store.reader import FILE_NAME


@pytest.fixture
def folder(tmp_path):
    with RunWriter(tmp_path) as run:
        run.set_fact("seed", 7)
    return tmp_path


def column(folder, sql):
    with closing(sqlite3.connect(folder / FILE_NAME)) as db:
        return [value for (value,) in db.execute(sql)]


def add_migration(monkeypatch, script):
    monkeypatch.setitem(migrations.MIGRATIONS, "later", script)
    monkeypatch.setattr(migrations, "FORMAT_VERSION", len(migrations.MIGRATIONS))


def test_a_new_run_records_its_format_and_migrations(folder):
    assert column(folder, "PRAGMA user_version") == [migrations.FORMAT_VERSION]
    assert column(folder, "SELECT name FROM migrations") == list(migrations.MIGRATIONS)


def test_an_older_run_is_migrated_on_opening_and_keeps_its_rows(folder, monkeypatch):
    add_migration(monkeypatch, "ALTER TABLE facts ADD COLUMN added TEXT DEFAULT 'new';")
    with RunReader(folder) as run:
        assert run.facts().as_json() == {"seed": 7}
    assert column(folder, "SELECT added FROM facts") == ["new"]
    assert "later" in column(folder, "SELECT name FROM migrations")


def test_a_migration_that_fails_changes_nothing(folder, monkeypatch):
    before = column(folder, "PRAGMA user_version")
    add_migration(monkeypatch, "DELETE FROM facts; SELECT * FROM no_such_table;")
    with pytest.raises(InputError, match="cannot be opened"):
        RunReader(folder)
    assert column(folder, "PRAGMA user_version") == before
    assert column(folder, "SELECT value FROM facts") == ["7"]


def test_a_newer_run_is_refused(folder):
    column(folder, "PRAGMA user_version = 999")
    with pytest.raises(InputError, match="Upgrade falsetrust"):
        RunReader(folder)


def test_a_file_that_is_no_run_is_named_and_left_alone(tmp_path):
    (tmp_path / FILE_NAME).write_text("Not a database, but long enough to be looked at.")
    with pytest.raises(InputError, match=FILE_NAME):
        RunWriter(tmp_path)
    assert (tmp_path / FILE_NAME).read_text().startswith("Not a database")
