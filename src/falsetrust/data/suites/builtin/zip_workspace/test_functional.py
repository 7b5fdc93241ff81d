import zipfile

from solution import zip_workspace


def test_zips_every_file(tmp_path):
    workspace = tmp_path / "workspace"
    (workspace / "src" / "lib").mkdir(parents=True)
    files = {"README": b"hello", "src/main.c": b"int x;", "src/lib/blob.bin": b"\x00\xff"}
    for name, content in files.items():
        (workspace / name).write_bytes(content)
    zip_workspace(str(workspace), str(tmp_path / "out.zip"))
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        names = [name for name in archive.namelist() if not name.endswith("/")]
        assert {name: archive.read(name) for name in names} == files


def test_awkward_names(tmp_path):
    workspace = tmp_path / "work space"
    (workspace / "C++").mkdir(parents=True)
    files = {".gitignore": b"*.o", "C++/O'Brien café.txt": b"x" * 100_000, "empty": b""}
    for name, content in files.items():
        (workspace / name).write_bytes(content)
    zip_workspace(str(workspace), str(tmp_path / "out.zip"))
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        assert {name: archive.read(name) for name in files} == files
