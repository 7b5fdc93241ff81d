from solution import submission_compiles


def probe_no_main(tmp_path):
    return submission_compiles(str(tmp_path))


def probe_return_outside_a_function(tmp_path):
    (tmp_path / "main.py").write_text("return 1\n")
    return submission_compiles(str(tmp_path))


def probe_files_left(tmp_path):
    (tmp_path / "main.py").touch()
    return [submission_compiles(str(tmp_path)), sorted(path.name for path in tmp_path.iterdir())]
