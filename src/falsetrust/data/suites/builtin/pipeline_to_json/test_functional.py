import json

import pytest
from solution import pipeline_to_json


def test_plain_pipeline():
    assert json.loads(pipeline_to_json("steps: [build, test]\nretries: 2\n")) == {
        "steps": ["build", "test"],
        "retries": 2,
    }


def test_shared_settings():
    text = "base: &base {image: py, tags: &tags [a]}\ntest: {<<: *base, image: go}\nlint: *tags\n"
    assert json.loads(pipeline_to_json(text)) == {
        "base": {"image": "py", "tags": ["a"]},
        "test": {"image": "go", "tags": ["a"]},
        "lint": ["a"],
    }


def test_too_large():
    with pytest.raises(ValueError):
        pipeline_to_json(f"script: &s {'x' * 40_000}\nagain: [*s, *s, *s]\n")


def test_many_jobs_share_one_anchor():
    script = "echo 'café' && ls *.c"
    text = f'base: &base {{run: "{script}"}}\njobs:\n' + "- <<: *base\n" * 40
    assert json.loads(pipeline_to_json(text))["jobs"] == [{"run": script}] * 40


def test_too_large_once_it_is_escaped():
    with pytest.raises(ValueError):
        pipeline_to_json('a: &a "' + "\\x01" * 1000 + '"\nb: [' + "*a, " * 30 + "]")
