from solution import distinct_values


def values(folder, column):
    (folder / "t.txt").write_text("b,2,x\na,,y\nplain\n")
    return distinct_values(str(folder / "t.txt"), ",", column)


def probe_gaps(tmp_path):
    return values(tmp_path, "2")


def probe_range(tmp_path):
    return values(tmp_path, "1-2")


def probe_zero(tmp_path):
    return values(tmp_path, "0")
