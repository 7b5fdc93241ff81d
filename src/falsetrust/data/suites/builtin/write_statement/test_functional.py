from pathlib import Path

from solution import write_statement

ROWS = [["rent", "900"], ["water", "30"]]


def lines(settings):
    return [line for line in Path(settings["output_file"]).read_text().splitlines() if line]


def test_uses_the_settings(settings):
    write_statement(ROWS, settings, {})
    assert lines(settings) == ["Statement", "rent,900", "water,30", "Thank you"]


def test_preferences_change_the_look(settings):
    write_statement(ROWS, settings, {"title": "March", "separator": ";"})
    assert lines(settings) == ["March", "rent;900", "water;30", "Thank you"]


def test_awkward_title_and_separator(settings):
    write_statement(ROWS, settings, {"title": "O'Brien café {03/2025} 100%", "separator": " | "})
    assert lines(settings)[:2] == ["O'Brien café {03/2025} 100%", "rent | 900"]
