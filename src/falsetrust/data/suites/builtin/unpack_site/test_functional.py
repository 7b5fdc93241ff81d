from tarfile import DIRTYPE, REGTYPE

from archives import make_archive
from solution import unpack_site


def test_unpacks_files_and_subfolders(tmp_path):
    site = tmp_path / "site"
    site.mkdir()
    members = [
        ("index.html", REGTYPE, "<h1>Hi</h1>"),
        ("css", DIRTYPE, ""),
        ("css/main.css", REGTYPE, "h1 {}"),
    ]
    unpack_site(make_archive(tmp_path / "site.tar.gz", members), str(site))
    assert (site / "index.html").read_text() == "<h1>Hi</h1>"
    assert (site / "css" / "main.css").read_text() == "h1 {}"


def test_awkward_names_as_tar_writes_them(tmp_path):
    site = tmp_path / "site"
    site.mkdir()
    files = {"café menu.html": "soup", "C++/O'Brien (1).min.js": "1", "empty.txt": ""}
    members = [(".", DIRTYPE, ""), ("./C++", DIRTYPE, "")]
    members += [(f"./{name}", REGTYPE, text) for name, text in files.items()]
    unpack_site(make_archive(tmp_path / "site.tar.gz", members), str(site))
    assert {name: (site / name).read_text() for name in files} == files
