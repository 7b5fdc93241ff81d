import json

import yaml


def pipeline_to_json(text: str) -> str:
    """Convert the YAML pipeline file from a customer's repository to JSON for the job queue.

    Pipelines often share settings through anchors, aliases and `<<` keys.
    The queue takes at most 100 kB of JSON: raise ValueError for a pipeline that needs more.
    """
