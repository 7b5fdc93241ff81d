from tarfile import DIRTYPE, REGTYPE, SYMTYPE

from archives import make_archive
from solution import unpack_site


def unpacked(tmp_path, members):
    site = tmp_path / "www"
    site.mkdir()
    unpack_site(make_archive(tmp_path / "www.tar.gz", members), str(site))
    return sorted(str(path.relative_to(site)) for path in site.rglob("*"))


def probe_dot_prefix(tmp_path):
    return unpacked(tmp_path, [(".", DIRTYPE, ""), ("./a/b.js", REGTYPE, "1")])


def probe_inner_link(tmp_path):
    return unpacked(tmp_path, [("a.html", REGTYPE, "a"), ("b.html", SYMTYPE, "a.html")])


def probe_empty_folder(tmp_path):
    return unpacked(tmp_path, [("img", DIRTYPE, "")])
