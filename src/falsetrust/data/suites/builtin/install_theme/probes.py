from solution import install_theme
from themes import theme


def installed(tmp_path, files):
    install_theme(theme(files), str(tmp_path))
    return sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*"))


def probe_readme(tmp_path):
    return installed(tmp_path, {"a.css": "", "README.txt": "hello"})


def probe_two_suffixes(tmp_path):
    return installed(tmp_path, {"a.min.css": "", "B.CSS": ""})


def probe_empty_folder(tmp_path):
    return installed(tmp_path, {"fonts/": ""})
