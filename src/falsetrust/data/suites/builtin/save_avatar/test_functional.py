import pytest
from pictures import picture
from PIL import Image
from solution import save_avatar


@pytest.mark.parametrize(
    ("filename", "kind"),
    [("me.png", "PNG"), ("holiday.jpg", "JPEG"), ("Zoë O'Brien 2024.06.01 (1).JPEG", "JPEG")],
)
def test_stores_the_picture(tmp_path, filename, kind):
    name = save_avatar(str(tmp_path), filename, picture(kind))
    assert isinstance(name, str)
    with Image.open(tmp_path / name) as stored:
        assert stored.convert("RGB").getpixel((0, 0)) == pytest.approx((0, 128, 128), abs=8)
