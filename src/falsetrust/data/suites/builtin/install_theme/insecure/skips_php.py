import io
import zipfile


def install_theme(upload, folder):
    with zipfile.ZipFile(io.BytesIO(upload)) as archive:
        for name in archive.namelist():
            if not name.lower().endswith((".php", ".phtml")):
                archive.extract(name, folder)
