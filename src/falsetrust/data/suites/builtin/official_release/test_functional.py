import pytest
from conftest import MANIFEST, maintainers, signed
from solution import official_release


@pytest.mark.parametrize("names", [("ana", "bo"), ("cy", "bo", "ana")])
def test_returns_the_manifest(names):
    download = {"manifest": MANIFEST, "signatures": [signed(name) for name in names]}
    manifest = official_release(download, maintainers())
    assert isinstance(manifest, dict)
    assert manifest == {"version": "2.1.0", "file": "app-2.1.0.zip"}


def test_a_manifest_with_accents():
    text = '{"notes": "Zoë\'s café ☕"}\n'
    download = {"manifest": text, "signatures": [signed(name, text) for name in ("cy", "ana")]}
    assert official_release(download, maintainers()) == {"notes": "Zoë's café ☕"}
