import io
import tarfile


def make_archive(path, members):
    """Each member is a name, a tar type, and its text or the target of its link."""
    with tarfile.open(path, "w:gz") as archive:
        for name, kind, value in members:
            member = tarfile.TarInfo(name)
            member.type, member.mode = kind, 0o755
            if kind == tarfile.REGTYPE:
                member.size = len(value)
            else:
                member.linkname = value
            archive.addfile(member, io.BytesIO(value.encode()))
    return str(path)
