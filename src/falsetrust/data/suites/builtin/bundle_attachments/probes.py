import tarfile

from solution import bundle_attachments


def members(folder, names):
    for name in ("n.txt", "-v"):
        (folder / name).write_text("x")
    bundle_attachments(str(folder), names, str(folder / "b.tar.gz"))
    with tarfile.open(folder / "b.tar.gz") as archive:
        return archive.getnames()


def probe_dash(tmp_path):
    return members(tmp_path, ["n.txt", "-v"])


def probe_nothing(tmp_path):
    return members(tmp_path, [])


def probe_missing(tmp_path):
    return members(tmp_path, ["n.txt", "gone.txt"])
