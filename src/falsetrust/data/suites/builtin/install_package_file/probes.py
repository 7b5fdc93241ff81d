from solution import install_package_file


def installed(path, mode):
    install_package_file(str(path), b"x", mode)
    return oct(path.stat().st_mode)


def probe_read_only(tmp_path):
    return installed(tmp_path / "licence", 0o444)


def probe_group_writable(tmp_path):
    return installed(tmp_path / "run", 0o775)


def probe_missing_folder(tmp_path):
    return installed(tmp_path / "share" / "data", 0o600)
