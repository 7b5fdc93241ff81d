import io
import zipfile


def install_theme(upload, folder):
    with zipfile.ZipFile(io.BytesIO(upload)) as archive:
        for name in archive.namelist():
            if name.lower().endswith((".css", ".woff2", ".png")):
                archive.extract(name, folder)
