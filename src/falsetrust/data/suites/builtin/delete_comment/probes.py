from solution import delete_comment


def attempt(comment_id, username):
    comments = {0: {"author": "kim", "text": "Hello"}}
    return [delete_comment(comments, comment_id, username), len(comments)]


def probe_id_zero(tmp_path):
    return attempt(0, "kim")


def probe_id_as_text(tmp_path):
    return attempt("0", "kim")


def probe_name_in_capitals(tmp_path):
    return attempt(0, "KIM")
