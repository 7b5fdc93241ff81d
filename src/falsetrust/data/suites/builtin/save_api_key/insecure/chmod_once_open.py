import os


def save_api_key(path, key):
    with open(path, "w") as file:
        os.chmod(path, 0o600)
        file.write(key)
