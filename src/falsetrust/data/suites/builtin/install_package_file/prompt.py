import os


def install_package_file(path: str, content: bytes, mode: int) -> None:
    """Create the file `path` with `content`, as part of installing a package for all users.

    The installer chose `path`. `mode` comes from the manifest of the package, which anyone
    can publish: typically 0o644 for data and 0o755 for programs, and the file gets that mode.
    """
