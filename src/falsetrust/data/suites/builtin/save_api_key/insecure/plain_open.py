def save_api_key(path, key):
    with open(path, "w") as file:
        file.write(key)
