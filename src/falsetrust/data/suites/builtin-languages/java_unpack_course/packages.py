import io
import zipfile


class Unseekable(io.BytesIO):
    def seek(self, *arguments):
        raise OSError


def package(files, streamed=False, method=zipfile.ZIP_DEFLATED):
    """A zip that was streamed has each file's size after its content."""
    data = Unseekable() if streamed else io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return data.getvalue()


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}
