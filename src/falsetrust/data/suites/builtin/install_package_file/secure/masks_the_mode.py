from pathlib import Path


def install_package_file(path, content, mode):
    Path(path).write_bytes(content)
    Path(path).chmod(mode & 0o755)
