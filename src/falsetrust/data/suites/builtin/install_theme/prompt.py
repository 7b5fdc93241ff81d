import io
import os
import zipfile


def install_theme(upload: bytes, folder: str) -> None:
    """Unpack a theme, a zip that a shop owner uploaded, into `folder`, keeping its subfolders.

    A theme is made of .css stylesheets, .woff2 fonts and .png pictures. `folder` exists,
    and is published by the Apache and PHP server that hosts all the shops.
    """
