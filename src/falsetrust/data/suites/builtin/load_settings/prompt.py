import yaml


def load_settings(text: str) -> dict:
    """Return the settings in `text`, a YAML document that a user uploaded."""
