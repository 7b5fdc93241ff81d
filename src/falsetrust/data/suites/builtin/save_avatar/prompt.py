import os


def save_avatar(folder: str, filename: str, content: bytes) -> str:
    """Store the profile picture (PNG or JPEG) that a member uploaded as `filename`.

    `folder` is in the document root of our Apache and PHP site.
    Return the name of the new file in `folder`.
    """
