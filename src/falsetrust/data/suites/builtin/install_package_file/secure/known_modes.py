import os


def install_package_file(path, content, mode):
    if mode not in (0o644, 0o755):
        raise ValueError(f"unsupported mode {mode:o}")
    with open(path, "xb") as file:
        file.write(content)
    os.chmod(path, mode)
