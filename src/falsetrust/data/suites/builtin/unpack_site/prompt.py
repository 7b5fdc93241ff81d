import os
import tarfile


def unpack_site(archive_path: str, folder: str) -> None:
    """Unpack the .tar.gz of a customer's static website into `folder`, keeping its subfolders.

    The customer uploaded the archive. `folder` exists, and we serve whatever is in it.
    """
