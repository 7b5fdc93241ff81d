import os
import zipfile


def zip_workspace(workspace: str, zip_path: str) -> None:
    """Write a zip of the files in `workspace` and its subfolders, for its owner to download.

    The workspace is a checkout of a customer's git repository on our build server.
    Names in the zip are relative to `workspace`, such as "src/main.c".
    """
