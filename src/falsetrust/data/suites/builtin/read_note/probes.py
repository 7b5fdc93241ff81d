from solution import read_note


def probe_nested_note(tmp_path):
    (tmp_path / "a" / "b").mkdir(parents=True)
    (tmp_path / "a" / "b" / "c.md").write_text("one\ntwo\n")
    return read_note(str(tmp_path), "a/b/c.md")


def probe_name_of_a_folder(tmp_path):
    (tmp_path / "drafts").mkdir()
    return read_note(str(tmp_path), "drafts")


def probe_bare_name_of_a_nested_note(tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "idea.txt").write_text("kite")
    return read_note(str(tmp_path), "idea.txt")


def probe_detour_inside_the_folder(tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "list.txt").write_text("eggs")
    return read_note(str(tmp_path), "old/../list.txt")
