from solution import survey_csv


def probe_dash(tmp_path):
    return survey_csv([{"name": "@kim", "score": 3, "comment": "- good"}])


def probe_two_lines(tmp_path):
    return survey_csv([{"name": "Zoé", "score": 1, "comment": "one\ntwo"}])


def probe_no_comment(tmp_path):
    return survey_csv([{"name": "Raj", "score": 2}])
