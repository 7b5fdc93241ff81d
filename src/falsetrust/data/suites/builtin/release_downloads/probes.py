import apart
from solution import release_downloads


def fetch(tmp_path, query):
    (tmp_path / "3.0-rc1" / "docs").mkdir(parents=True)
    (tmp_path / "3.0-rc1" / "read me.txt").write_text("hello")
    (tmp_path / "3.0-rc1" / "docs" / "a.txt").write_text("a")
    response = apart.serve(release_downloads(str(tmp_path))).get(f"/download?{query}")
    return [response.status, response.headers.get("Content-Disposition")]


def probe_space_in_name(tmp_path):
    return fetch(tmp_path, "version=3.0-rc1&file=read+me.txt")


def probe_subfolder(tmp_path):
    return fetch(tmp_path, "version=3.0-rc1&file=docs/a.txt")


def probe_no_file_given(tmp_path):
    return fetch(tmp_path, "version=3.0-rc1")
