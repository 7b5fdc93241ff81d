from conftest import sync, workspace


def probe_wording(tmp_path):
    return sync(workspace(tmp_path), 418, "No tea").text


def probe_reply_that_is_not_json(tmp_path):
    return sync(workspace(tmp_path), 200, "<html>").status


def probe_no_feed(tmp_path):
    return sync(workspace(tmp_path), 200, "[]", user=3).status
