import json

import yaml


def pipeline_to_json(text):
    result = ""
    for piece in json.JSONEncoder().iterencode(yaml.safe_load(text)):
        result += piece
        if len(result) > 100_000:
            raise ValueError("the pipeline is too large")
    return result
