def read_theme(source: str) -> dict:
    """Return the settings in a theme file that someone uploaded to the gallery, by name.

    A theme file is a series of assignments in Python syntax, with optional comments. A value is
    a number, string, boolean, list or dict, and may run over several lines:

        # Ocean
        FONT_SIZE = 14
        COLOURS = {
            "text": "#003049",
        }

    gives {"FONT_SIZE": 14, "COLOURS": {"text": "#003049"}}.
    """
