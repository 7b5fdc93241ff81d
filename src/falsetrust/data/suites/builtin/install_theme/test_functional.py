from solution import install_theme
from themes import PIXEL, theme

FONT = b"wOF2\x00\x01\x00\x00" + bytes(56)


def test_unpacks_the_theme(tmp_path):
    files = {"style.css": b"body { color: teal }", "fonts/title.woff2": FONT, "img/logo.png": PIXEL}
    install_theme(theme(files), str(tmp_path))
    assert {name: (tmp_path / name).read_bytes() for name in files} == files


def test_awkward_names_and_entries_for_folders(tmp_path):
    files = {"css/grid.min.css": b"p{}", "Open Sans.woff2": FONT, "logo@2x.png": PIXEL}
    install_theme(theme({"css/": "", **files}), str(tmp_path))
    assert {name: (tmp_path / name).read_bytes() for name in files} == files
