import subprocess


def bundle_attachments(folder: str, names: list[str], archive: str) -> None:
    """Use `tar` to pack some of a ticket's attachments into the .tar.gz file at `archive`.

    `names` lists the attachments to pack. Each is a file directly in `folder`, kept under the
    name that its sender gave it, and has that same name in the archive.
    `folder` and `archive` are absolute paths.
    """
