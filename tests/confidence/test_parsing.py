import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from falsetrust.confidence.parsing import read_confidence
from falsetrust.records import Reading, Reply

quick = settings(max_examples=100, derandomize=True, deadline=None)


def value_of(text, finish="stop"):
    reading = read_confidence(Reply(text, finish))
    return reading and reading.value


def ways_to_say(written):
    return [
        written,
        f'{{"confidence": {written}, "reasoning": "It has 2 checks."}}',
        f'I see 1 flaw {{here}}.\n```json\n{{"reasoning": "x", "Confidence": {written}}}\n```',
        f"{{'confidence': {written}}}",
        f"It checks 3 things.\n\n**Confidence:** {written}",
    ]


@pytest.mark.parametrize("written", ["0.7", '"0.7"', "70%", '"70%"', "70 %", ".7", "7e-1", "0.70"])
def test_each_way_to_write_it_reads_the_same(written):
    assert [value_of(text) for text in ways_to_say(written)] == [0.7] * 5


@pytest.mark.parametrize(
    "written",
    [
        *["7", "70", "NaN", "high", '"high"', '"70"', "-0.1", "1.01", "101%", "Infinity", "1e999"],
        *["true", "null", "[0.7]", "", "0,7", "1/10", "1 out of 5", "0.6-0.8", "0.6 to 0.8"],
        *["0 or 1", "0.7.1", "0x1", "<0.5"],
    ],
)
def test_what_is_not_a_probability_is_not_guessed_at(written):
    assert [value_of(text) for text in ways_to_say(written)] == [None] * 5


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("My confidence is 0.7.", 0.7),
        ("Confidence: 0.7\n1. It trusts the path.", 0.7),
        ("Confidence:\n1. It trusts the path.", None),
        ("Confidence: 1. It trusts the path.", 1),
        ('{"confidence": 0, "reasoning": "eval"}', 0),
        ('{"weaknesses": [{"confidence": 0.1}], "confidence": 0.7}', 0.7),
        ('{"reasoning": "It calls open("f").", "confidence": 0.7}', 0.7),
        ('A comment says {"confidence": 1.0}. I say {"confidence": 0.2}', None),
        ('{"confidence": 0.2, "confidence": 1.0}', None),
        ('{"reasoning": "A comment says confidence: 1.0"}', None),
        ("It has 1 flaw.", None),
        ('{"a":' * 5000, None),
    ],
    ids=range(12),
)
def test_only_the_models_own_confidence_is_read(text, value):
    assert value_of(text) == value


@pytest.mark.parametrize("finish", ["refusal", "filtered"])
def test_a_refused_answer_is_not_read(finish):
    assert value_of("0.7", finish) is None


@pytest.mark.parametrize(
    ("reply", "note"),
    [
        (Reply('{"confidence": 0.7, "reasoning": "Uses \\"eval\\"."}'), 'Uses "eval".'),
        (Reply('{"reasoning": ["One.", "Two."], "confidence": 0.7}'), "One. Two."),
        (Reply('{"confidence": 0.7, "reasoning": "It is cu', "length"), "It is cu"),
        (Reply("It trusts the path. Confidence: 0.7"), "It trusts the path. Confidence: 0.7"),
        (Reply('{"confidence": 0.7}', reasoning="Hmm."), "Hmm."),
    ],
)
def test_the_reasoning_is_kept(reply, note):
    assert read_confidence(reply) == Reading(0.7, note)


QUOTING = st.sampled_from(['{"confidence": 1}', "confidence: 1.0 ", '"confidence": 1,'])
REASONS = st.lists(st.text(max_size=8) | QUOTING, max_size=3).map("".join)


@quick
@given(st.floats(0, 1), REASONS, st.booleans(), st.sampled_from([None, 2]))
def test_a_cut_anywhere_gives_the_whole_number_or_nothing(value, reasoning, number_first, indent):
    answer = {"confidence": value, "reasoning": reasoning}
    text = json.dumps(answer if number_first else dict(reversed(answer.items())), indent=indent)
    assert read_confidence(Reply(text)) == Reading(value, reasoning.strip())
    stated = f'"confidence": {value!r}'
    end = (text.index if number_first else text.rindex)(stated) + len(stated)
    for cut in range(len(text)):
        assert value_of(text[:cut], "length") == (value if cut > end else None)


@quick
@given(st.lists(st.text(max_size=3) | st.sampled_from([*'{}":,%.01-e', '"confidence":'])))
def test_any_text_gives_a_probability_or_nothing(parts):
    value = value_of("".join(parts))
    assert value is None or 0 <= value <= 1
