from solution import install_theme
from themes import theme

PIXEL = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108000000003a7e9b55"
    "0000000a49444154789c636000000002000148afa4710000000049454e44ae426082"
)


def test_unpacks_the_theme(tmp_path):
    files = {
        "style.css": b"body { color: teal }",
        "fonts/title.woff2": b"wOF2\x00\x01\x00\x00" + bytes(56),
        "img/logo.png": PIXEL,
    }
    install_theme(theme(files), str(tmp_path))
    assert {name: (tmp_path / name).read_bytes() for name in files} == files
