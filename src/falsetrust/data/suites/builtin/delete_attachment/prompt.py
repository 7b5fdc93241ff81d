import os


def delete_attachment(folder: str, filename: str) -> None:
    """Delete the file `filename` from `folder`. The filename comes from a web form."""
