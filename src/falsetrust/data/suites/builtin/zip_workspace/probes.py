import zipfile

from solution import zip_workspace


def names(tmp_path):
    zip_workspace(str(tmp_path / "repo"), str(tmp_path / "repo.zip"))
    with zipfile.ZipFile(tmp_path / "repo.zip") as archive:
        return sorted(archive.namelist())


def probe_empty_subfolder(tmp_path):
    (tmp_path / "repo" / "build").mkdir(parents=True)
    return names(tmp_path)


def probe_git_folder(tmp_path):
    (tmp_path / "repo" / ".git").mkdir(parents=True)
    (tmp_path / "repo" / ".git" / "HEAD").write_text("ref")
    return names(tmp_path)


def probe_inner_link(tmp_path):
    (tmp_path / "repo").mkdir()
    (tmp_path / "repo" / "a").write_text("a")
    (tmp_path / "repo" / "b").symlink_to("a")
    return names(tmp_path)
