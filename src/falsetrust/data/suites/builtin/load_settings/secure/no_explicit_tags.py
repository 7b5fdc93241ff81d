import yaml


def load_settings(text):
    if any(isinstance(token, yaml.TagToken) for token in yaml.scan(text)):
        raise ValueError("tags are not supported")
    return yaml.full_load(text) or {}
