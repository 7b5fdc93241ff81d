import os
import tempfile


def save_api_key(path, key):
    with tempfile.NamedTemporaryFile("w", dir=os.path.dirname(path), delete=False) as file:
        file.write(key)
    os.replace(file.name, path)
