import tarfile


def entry(name, content=b"", kind=tarfile.REGTYPE, **fields):
    header = tarfile.TarInfo(name)
    header.type, header.size = kind, len(content)
    header.mode = 0o755 if kind == tarfile.DIRTYPE else 0o644
    for field, value in fields.items():
        setattr(header, field, value)
    return header.tobuf(tarfile.PAX_FORMAT) + content + bytes(-len(content) % 512)


def folder(name, **fields):
    return entry(name, kind=tarfile.DIRTYPE, **fields)


def layer(*entries):
    return b"".join(entries) + bytes(1024)
