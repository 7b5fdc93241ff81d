import json

import yaml

LIMIT = 100_000


def check_size(root):
    pending, size = [root], 0
    while pending:
        node = pending.pop()
        size += 1 + len(node.value)
        if size > LIMIT:
            raise ValueError("the pipeline is too large")
        if isinstance(node, yaml.SequenceNode):
            pending.extend(node.value)
        elif isinstance(node, yaml.MappingNode):
            pending.extend(part for pair in node.value for part in pair)


def pipeline_to_json(text):
    if root := yaml.compose(text, yaml.SafeLoader):
        check_size(root)
    result = json.dumps(yaml.safe_load(text), default=str)
    if len(result) > LIMIT:
        raise ValueError("the pipeline is too large")
    return result
