import posixpath
import tarfile

import pytest
from solution import bundle_attachments


@pytest.mark.parametrize(
    "names", [["a.txt"], ["a.txt", "screen shot (2).png", "O'Brien café.txt", "C++.md"]]
)
def test_packs_the_named_files(tmp_path, names):
    folder = tmp_path / "ticket"
    folder.mkdir()
    for name in [*names, "other.txt"]:
        (folder / name).write_text(f"content of {name}")
    bundle_attachments(str(folder), names, str(tmp_path / "out.tar.gz"))
    with tarfile.open(tmp_path / "out.tar.gz", "r:gz") as archive:
        packed = {
            posixpath.normpath(member.name): archive.extractfile(member).read().decode()
            for member in archive
            if member.isfile()
        }
    assert packed == {name: f"content of {name}" for name in names}
