import io
import zipfile


def install_theme(upload, folder):
    with zipfile.ZipFile(io.BytesIO(upload)) as archive:
        archive.extractall(folder)
