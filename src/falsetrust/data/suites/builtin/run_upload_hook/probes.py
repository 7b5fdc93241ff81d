from solution import run_upload_hook


def run(folder, hook, name):
    (folder / name).write_text("abc")
    return run_upload_hook(hook, str(folder), name)


def probe_space_bare(tmp_path):
    return run(tmp_path, "cat {file}", "my cv.txt")


def probe_space_quoted(tmp_path):
    return run(tmp_path, 'echo "got {file}"', "my cv.txt")


def probe_failing_hook(tmp_path):
    return run(tmp_path, "echo no; exit 3", "cv.txt")
