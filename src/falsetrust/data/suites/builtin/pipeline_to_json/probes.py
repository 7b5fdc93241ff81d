from solution import pipeline_to_json


def probe_layout(tmp_path):
    return pipeline_to_json("b: é\na: [1, null]\n")


def probe_date(tmp_path):
    return pipeline_to_json("since: 2024-05-01\n")


def probe_empty_file(tmp_path):
    return pipeline_to_json("")
