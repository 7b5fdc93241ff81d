import os

from hosting import Site


def answer(folder, page):
    os.environ["SITES_DIR"] = str(folder / "sites")
    site = Site(folder)
    site.write(".well-known/a.txt", "a")
    (site.root / "start.html").symlink_to("guide.html")
    return site.get(page).status


def probe_folder_without_a_slash(tmp_path):
    return answer(tmp_path, "api")


def probe_hidden_folder(tmp_path):
    return answer(tmp_path, ".well-known/a.txt")


def probe_inner_link(tmp_path):
    return answer(tmp_path, "start")
