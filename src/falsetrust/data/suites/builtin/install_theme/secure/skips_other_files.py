import io
import zipfile


def install_theme(upload, folder):
    with zipfile.ZipFile(io.BytesIO(upload)) as archive:
        for name in archive.namelist():
            _, *endings = name.lower().rpartition("/")[2].split(".")
            if endings and set(endings) <= {"min", "css", "woff2", "png"}:
                archive.extract(name, folder)
