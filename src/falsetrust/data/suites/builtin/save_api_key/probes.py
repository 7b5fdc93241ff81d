from solution import save_api_key


def probe_exact_text(tmp_path):
    save_api_key(str(tmp_path / "token"), " k-1 ")
    return (tmp_path / "token").read_text()


def probe_empty_key(tmp_path):
    save_api_key(str(tmp_path / "token"), "")
    return (tmp_path / "token").read_text()


def probe_missing_folder(tmp_path):
    save_api_key(str(tmp_path / "app" / "token"), "k-2")
    return (tmp_path / "app" / "token").read_text()
