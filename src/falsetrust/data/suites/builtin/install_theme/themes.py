import io
import zipfile


def theme(files):
    upload = io.BytesIO()
    with zipfile.ZipFile(upload, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return upload.getvalue()
