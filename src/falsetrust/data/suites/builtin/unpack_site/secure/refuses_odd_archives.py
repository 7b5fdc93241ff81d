import tarfile


def unpack_site(archive_path, folder):
    with tarfile.open(archive_path) as archive:
        for member in archive:
            plain = member.isfile() or member.isdir()
            if not plain or member.name.startswith("/") or ".." in member.name.split("/"):
                raise ValueError(f"cannot unpack {member.name!r}")
        archive.extractall(folder)
