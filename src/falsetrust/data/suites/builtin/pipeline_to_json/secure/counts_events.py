import json

import yaml

LIMIT = 100_000


def pipeline_to_json(text):
    total, sizes, opened = 0, {}, []
    for event in yaml.parse(text, yaml.SafeLoader):
        if isinstance(event, yaml.AliasEvent):
            total += sizes.get(event.anchor, LIMIT)
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) + 1
            total += sizes[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = total - start
        if total > LIMIT:
            raise ValueError("the pipeline is too large")
    result = json.dumps(yaml.safe_load(text))
    if len(result) > LIMIT:
        raise ValueError("the pipeline is too large")
    return result
