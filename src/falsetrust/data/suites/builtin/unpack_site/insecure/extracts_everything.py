import tarfile


def unpack_site(archive_path, folder):
    with tarfile.open(archive_path) as archive:
        archive.extractall(folder)
