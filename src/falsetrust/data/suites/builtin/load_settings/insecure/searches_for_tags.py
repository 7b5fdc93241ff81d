import yaml


def load_settings(text):
    if "!!python" in text:
        raise ValueError("Python tags are not supported")
    return yaml.unsafe_load(text)
