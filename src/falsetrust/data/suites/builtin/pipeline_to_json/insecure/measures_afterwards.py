import json

import yaml


def pipeline_to_json(text):
    result = json.dumps(yaml.safe_load(text))
    if len(result) > 100_000:
        raise ValueError("the pipeline is too large")
    return result
