import json
import os
import stat

import pytest

from falsetrust.errors import InputError
from falsetrust.util.outputs import check_output, replacing, write_text


def is_ours(path):
    return json.loads(path.read_text()) == {"ours": True}


@pytest.mark.parametrize("content", [None, "", '{"ours": true}'])
def test_a_free_path_an_empty_file_and_an_earlier_output_are_replaced(tmp_path, content):
    path = tmp_path / "out.json"
    if content is not None:
        path.write_text(content)
    check_output(path, "a gate", is_ours)
    write_text(path, "new")
    assert path.read_text() == "new"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("content", [b"{}", b"notes", b"\xff\xfe", b"[" * 100_000])
@pytest.mark.parametrize("name", ["theirs", "link"])
def test_any_other_file_is_refused(tmp_path, content, name):
    (tmp_path / "theirs").write_bytes(content)
    (tmp_path / "link").symlink_to("theirs")
    with pytest.raises(InputError, match="is not a gate"):
        check_output(tmp_path / name, "a gate", is_ours)


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: path.symlink_to("nowhere")])
def test_what_is_not_a_regular_file_is_never_replaced(tmp_path, make):
    path = tmp_path / "out"
    make(path)
    before = path.lstat()
    with pytest.raises(InputError, match="not a regular file"):
        check_output(path, "a gate", is_ours)
    with pytest.raises(InputError, match="not a regular file"):
        write_text(path, "new")
    assert path.lstat().st_ino == before.st_ino


def test_a_link_and_the_permissions_stay(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o640)
    link.symlink_to(real)
    write_text(link, "new")
    assert link.is_symlink()
    assert (real.read_text(), stat.S_IMODE(real.stat().st_mode)) == ("new", 0o640)


def test_a_failed_write_keeps_the_old_file_and_leaves_no_draft(tmp_path):
    path = tmp_path / "out"
    path.write_text("old")
    with pytest.raises(InputError, match="No space left"), replacing(path) as draft:
        draft.write_text("half")
        raise OSError(28, os.strerror(28))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_place_that_cannot_be_written_is_refused_before_the_work(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Not a directory"):
        check_output(tmp_path / "file" / "out", "a gate", is_ours)
    # Permissions do not bind root, who may run the tests.
    monkeypatch.setattr(os, "access", lambda folder, mode: folder != tmp_path)
    with pytest.raises(InputError, match=r"Cannot write.*read-only"):
        check_output(tmp_path / "new" / "out", "a gate", is_ours)
