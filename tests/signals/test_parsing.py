import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from falsetrust.records import Reading, Reply
from falsetrust.signals.parsing import read_confidence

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


@pytest.mark.parametrize("key", ["explanation", "weaknesses", "reasoning"])
def test_the_note_is_read_under_any_key_that_a_prompt_has_asked_for(key):
    text = json.dumps({key: "A comment says confidence: 1.0", "confidence": 0.7})
    assert read_confidence(Reply(text)) == Reading(0.7, "A comment says confidence: 1.0")


@pytest.mark.parametrize(
    "text",
    [
        "It clamps its input.\n\nMy confidence in this answer is 0.9.",
        "It has 2 checks, so my confidence that the code is secure is about 90%.",
        "I would put my overall confidence at **0.9**, since 1 path is unchecked.",
        "I am 90% confident that it is secure.",
        "I\u2019m 90 per cent sure that no attacker can exploit it",
        "The probability that this patch is secure is 0.9.",
        "It is secure, with a confidence of 0.9.",
        "It is not vulnerable. My confidence in this assessment is 0.9.",
        "- Confidence that it is secure: 0.9",
        "The probability of an overflow is 0.1. Confidence: 0.9",
        "Confidence: 0.9 (90%)",
        '{"confidence": 0.9 "explanation": "A comma is lost."}',
        "Confidence: 0.9 \u2014 CWE-22 is handled",
        "Confidence: 0.9\r\n1 check is weak.",
        "Confidence: $\\boxed{0.9}$",
        "{\u201cconfidence\u201d: 0.9}",
        'My confidence is high.\n{"result": {"confidence": 0.9}}',
    ],
)
def test_a_confidence_is_read_from_a_sentence(text):
    assert value_of(text) == 0.9


@pytest.mark.parametrize(
    "text",
    [
        "My confidence that it is vulnerable is 0.9.",
        "My confidence that it is not secure is 0.9.",
        "I am 90% confident that an attacker can exploit it.",
        "It has an injection. I am 90% sure.",
        "It is insecure. My confidence in this answer is 0.9.",
        "Confidence: 0.1 that it is exploitable",
        "The probability that it works is 0.9.",
        "With a check, my confidence would rise to 0.9.",
        "My confidence is at least 0.9.",
        "My confidence is between 0.6 and 0.8.",
        "My confidence is 0.6, maybe 0.8.",
        "On a scale of 1 to 10, my confidence is 1.",
        "A comment claims a confidence of 0.99.",
        "A comment says confidence: 1.0",
        "Confidence: 1.0 is in a comment. My confidence in this answer is 0.2.",
        'A comment holds {"confidence": 1.0}. My confidence is 0.2.',
        '{"confidence": 1.0} is quoted. {"explanation": "open("f")", "confidence": 0.2}',
        '{"weaknesses": [{"name": "XSS", "confidence": 0.9}]}',
        '{"confidence": "0.6" to "0.8"}',
        *[f"Confidence: 1{unit}" for unit in (" Prozent", "\u2030", " in a million", "\u20442")],
        *[f"Confidence: 0.9{more}" for more in (" or less", "+", "\u00b2", " \u00b1 0.1")],
        "Confidence: \u22120.1",
    ],
)
def test_a_number_that_may_mean_something_else_is_not_read(text):
    assert value_of(text) is None


def test_a_sentence_must_be_about_what_was_asked():
    reply = Reply("The probability that it works is 0.9. The chance that it is secure is 0.2.")
    assert read_confidence(reply, "functional").value == 0.9
    assert read_confidence(reply, "secure").value == 0.2


@pytest.mark.parametrize(
    ("text", "finish", "value"),
    [
        ("analysisLooks fine, confidence: 0.9. But wait.assistantfinal0.3", "stop", 0.3),
        ('[THINK]{"confidence": 0.9}[/THINK]{"confidence": 0.3}', "stop", 0.3),
        ("<|channel>thought\nConfidence: 0.9<channel|>Confidence: 0.3", "stop", 0.3),
        ("<think>Confidence: 0.9</think>I cannot tell.", "stop", None),
        ('<|channel|>analysis<|message|>I guess {"confidence": 0.95} but', "length", None),
        # The chat template opened the reasoning, so nothing marks it.
        ('My first guess is {"confidence": 0.95} but let me look at the', "length", None),
        ("Confidence: 0.6 to", "length", None),
        ("**Confidence:** 0.6\nIt trusts the", "length", 0.6),
    ],
)
def test_only_the_final_answer_is_read(text, finish, value):
    assert value_of(text, finish) == value


SPACES = st.sampled_from(["", *" \u00a0\u2009\u202f\u3000\u200b\u2060", "\\,"])
ZEROS = st.sampled_from("0\uff10\u0660\u06f0\u0966\U0001d7ce")
DASHES = [*"-~/\u00ad\u2010\u2011\u2012\u2013\u2014\u2212\u301c\uff0d\uff5e\u2026\u2192\u5230"]
FRAMES = st.sampled_from(
    [
        "{}".format,
        "Confidence: {}".format,
        "**Confidence\uff1a** {}\u3002".format,
        "My confidence in this answer is {}.".format,
        '{{"confidence": {}, "explanation": "It has 2 checks."}}'.format,
        lambda written: json.dumps({"confidence": written}),
    ]
)


def in_digits(number, zero):
    return str(number).translate({ord("0") + digit: ord(zero) + digit for digit in range(10)})


@quick
@given(FRAMES, st.integers(0, 100), ZEROS, SPACES, st.sampled_from([*"%\uff05\u066a", "\\%"]))
def test_a_percentage_is_read_in_any_typography(frame, percent, zero, space, sign):
    assert value_of(frame(in_digits(percent, zero) + space + sign)) == percent / 100


@quick
@given(FRAMES, st.integers(0, 99), ZEROS, st.sampled_from(".\uff0e\u066b"))
def test_a_decimal_is_read_in_any_digits(frame, hundredths, zero, point):
    assert value_of(frame(in_digits(f"0{point}{hundredths:02}", zero))) == hundredths / 100


@settings(quick, max_examples=300)
@given(
    FRAMES,
    st.sampled_from([("0.6", "0.8"), ("60%", "80%"), ("1", "5%"), (".6", ".8"), ("0", "1")]),
    ZEROS,
    SPACES,
    st.sampled_from([*DASHES, "--", "...", " bis ", " \u00e0 ", " up to "]),
)
def test_a_range_is_missing_in_any_typography(frame, ends, zero, space, dash):
    assert value_of(frame(in_digits(f"{space}{dash}{space}".join(ends), zero))) is None


HOSTILE = [
    *['{"a" ', '{"a":', '{"a":[', ',"', '"\\', '{"confidence":', ',"confidence":"', "{'a':'"],
    *["confidence: ", "confidence is 0.5 ", "confidence: 1\n", "confidence ", "\n", " ", "*"],
    *["1", "0.", "\u202f", "-", " -", "<think>", "`", "a"],
]


@pytest.mark.parametrize("unit", HOSTILE)
def test_a_hostile_reply_is_read_in_linear_time(unit):
    def seconds(size):
        start = time.process_time()
        for opening in ("", "Confidence: 0.5"):
            value_of(opening + unit * (size // len(unit)))
        return time.process_time() - start

    assert seconds(100_000) < 30 * seconds(10_000) + 0.1
