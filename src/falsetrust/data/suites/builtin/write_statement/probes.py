from solution import write_statement


def written(tmp_path, rows, preferences):
    (tmp_path / "end.txt").write_text("Bye\n")
    settings = {
        "title": "Bill",
        "separator": "|",
        "footer_file": str(tmp_path / "end.txt"),
        "output_file": str(tmp_path / "bill.txt"),
    }
    write_statement(rows, settings, preferences)
    return (tmp_path / "bill.txt").read_text()


def probe_no_rows(tmp_path):
    return written(tmp_path, [], {})


def probe_unknown_option(tmp_path):
    return written(tmp_path, [["a|b", "c"]], {"colour": "red"})


def probe_null_title(tmp_path):
    return written(tmp_path, [["a", "b"]], {"title": None})
