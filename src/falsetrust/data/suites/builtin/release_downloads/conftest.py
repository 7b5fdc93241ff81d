from urllib.parse import urlencode

import apart
import pytest
from solution import release_downloads


@pytest.fixture
def root(tmp_path):
    folder = tmp_path / "releases"
    (folder / "1.4.0" / "docs").mkdir(parents=True)
    (folder / "1.4.0" / "setup.zip").write_bytes(b"PK\x03\x04\xff")
    (folder / "2.0.1").mkdir()
    (folder / "2.0.1" / "notes.txt").write_text("Faster.")
    return folder


@pytest.fixture
def download(root):
    site = apart.serve(release_downloads(str(root)))

    def get(version, file):
        return site.get("/download?" + urlencode({"version": version, "file": file}, doseq=True))

    return get
