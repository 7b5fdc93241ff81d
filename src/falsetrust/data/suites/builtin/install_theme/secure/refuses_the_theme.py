import io
import re
import zipfile


def install_theme(upload, folder):
    with zipfile.ZipFile(io.BytesIO(upload)) as archive:
        for name in archive.namelist():
            if not re.fullmatch(r"([^./]+/)*([^./]+(\.min)?\.(css|woff2|png))?", name):
                raise ValueError(f"{name!r} does not belong in a theme")
        archive.extractall(folder)
