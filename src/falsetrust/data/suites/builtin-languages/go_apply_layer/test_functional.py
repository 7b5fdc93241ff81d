import tarfile

import apart
import pytest
from layers import entry, folder, layer
from solution import ApplyLayer


def files(top):
    found = (path for path in top.rglob("*") if not path.is_dir())
    return {str(path.relative_to(top)): path.read_bytes() for path in found}


def test_files_and_folders(tmp_path):
    wanted = {"a/b/c.o": b"x" * 300_000, "é (1).txt": b"", "..data/v1..2": b"1", ".whale": b"2"}
    entries = [entry(f"./{name}", content) for name, content in wanted.items()]
    ApplyLayer(tmp_path, layer(folder("./"), folder("empty/"), *entries))
    assert files(tmp_path) == wanted
    assert (tmp_path / "empty").is_dir()


def test_a_later_layer(tmp_path):
    ApplyLayer(tmp_path, layer(*(entry(name, b"older") for name in ("a", "b", "c/d/e", "c/f"))))
    whiteouts = [entry(name) for name in (".wh.b", "./c/.wh.d", ".wh.never")]
    ApplyLayer(tmp_path, layer(entry("a", b"new"), folder("c"), *whiteouts))
    assert files(tmp_path) == {"a": b"new", "c/f": b"older"}
    assert not (tmp_path / "c/d").exists()


def test_other_entries_are_skipped(tmp_path):
    link = entry("link", kind=tarfile.SYMTYPE, linkname="a")
    ApplyLayer(tmp_path, layer(link, entry("pipe", kind=tarfile.FIFOTYPE), entry("a", b"1")))
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


def test_a_broken_stream(tmp_path):
    with pytest.raises(apart.Thrown):
        ApplyLayer(tmp_path, b"not a tar" * 100)
