from solution import delete_attachment


def probe_missing_file(tmp_path):
    return delete_attachment(str(tmp_path), "gone.txt")


def probe_dots_and_spaces(tmp_path):
    (tmp_path / "my notes..txt").touch()
    delete_attachment(str(tmp_path), "my notes..txt")
    return (tmp_path / "my notes..txt").exists()


def probe_subfolder(tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "a.txt").touch()
    delete_attachment(str(tmp_path), "old/a.txt")
    return (tmp_path / "old" / "a.txt").exists()
