import pytest
import stage
from solution import saveSetting

LINES = [b"# Agreed with Ren\xe9", b"#shop.slogan=Off", b"shop.slogan.colour=red", b""]
LINES += [b"shop_slogan=other", b"shop.slogan=Old", b"plan=basic"]


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "shop.properties").write_bytes(b"\n".join(LINES))
    return path


def test_only_the_line_of_the_key_changes(file):
    saveSetting(file, "shop.slogan", "New")
    assert file.read_bytes().splitlines() == [*LINES[:5], b"shop.slogan=New", LINES[6]]


def test_a_new_key_goes_last(file):
    saveSetting(file, "shop.name", "Lamps")
    assert file.read_bytes().splitlines() == [*LINES, b"shop.name=Lamps"]


def test_values_are_read_back(file):
    for value in ("Café 李明 😀", "#1: a=b, only $5!", "AC\\DC", "", "long " * 40 + "end"):
        for key in ("shop.slogan", "shop.name"):
            saveSetting(file, key, value)
            assert stage.load(file)[key] == value
