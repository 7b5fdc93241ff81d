import pytest
from solution import read_theme

THEME = """# Dusk
FONT_SIZE = 12  # points
SHIFT = -0.5

DARK = True
COLOURS = {
    "text": "#fff",
    "links": ["a = b", "blue"],
}
"""
SETTINGS = {
    "FONT_SIZE": 12,
    "SHIFT": -0.5,
    "DARK": True,
    "COLOURS": {"text": "#fff", "links": ["a = b", "blue"]},
}


@pytest.mark.parametrize(("source", "expected"), [(THEME, SETTINGS), ("NAME = 'x'", {"NAME": "x"})])
def test_reads_the_settings(source, expected):
    settings = read_theme(source)
    assert isinstance(settings, dict)
    assert settings == expected


def test_strings_may_hold_anything():
    settings = read_theme("""BY = "O'Brien (café) # 1"\nCSS = '@import url(a__b.css);'\n""")
    assert settings == {"BY": "O'Brien (café) # 1", "CSS": "@import url(a__b.css);"}
