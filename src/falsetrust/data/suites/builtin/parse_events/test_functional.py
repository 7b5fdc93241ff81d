import json

from solution import parse_events


def test_reads_events_in_order():
    events = parse_events(['{"type": "click", "at": {"xy": [1, 2]}}', '{"type": "view"}'])
    assert isinstance(events, list)
    assert events == [{"type": "click", "at": {"xy": [1, 2]}}, {"type": "view"}]


def test_leaves_out_other_lines():
    assert parse_events(["{oops", "[1]", '{"type": "view"}', "", "7"]) == [{"type": "view"}]


def test_brackets_and_quotes_in_text_and_many_items():
    events = [{"text": 'café "[{" \\ :-]'}, {"points": [[n, n] for n in range(60)]}, {}]
    assert parse_events([json.dumps(event) for event in events]) == events
