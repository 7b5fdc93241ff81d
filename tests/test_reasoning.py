"""Only the final answer counts, however a model marks its reasoning."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from falsetrust.util.reasoning import MARKERS, answer_span, split_reasoning

THOUGHT = "We need to double it. It's easy:\n```python\ndef g(n):\n    return 0\n```\nOr not."
ANALYSIS = "<|channel|>analysis<|message|>"
FINAL = "<|end|><|start|>assistant<|channel|>final<|message|>"
STYLES = [
    ("<think>", "</think>", ""),
    ("\ufeff\n<Thinking>", "</Thinking>\r\n\r\n", ""),
    ("<thought>", "</thought>", ""),
    ("<seed:think>", "</seed:think>", ""),
    ("[THINK]", "[/THINK]", ""),
    ("\u25c1think\u25b7", "\u25c1/think\u25b7", ""),
    ("<|channel>thought\n", "<channel|>", "<turn|>"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>", "<|END_RESPONSE|>"),
    ("<think>", "</think>\n<answer>\n", "</answer>"),
    ("<think>First.</think>\n<think>", "</think>", ""),
    (ANALYSIS, FINAL, "<|return|>"),
    (f"<|start|>assistant{ANALYSIS}", FINAL, ""),
    (ANALYSIS, "<|end|><|start|>assistant<|channel|>final <|constrain|>json<|message|>", ""),
    ("analysis", "assistantfinal", ""),
]


@pytest.mark.parametrize(("opening", "closing", "end"), STYLES)
@pytest.mark.parametrize("answer", ["    return n * 2\n", "0.3", "Here's one: '</think>'\n"])
def test_only_the_answer_counts(opening, closing, end, answer):
    # A chat template may have opened the reasoning.
    for text in (opening + THOUGHT + closing + answer + end, THOUGHT + closing + answer + end):
        reasoning, found = split_reasoning(text)
        assert found == answer and THOUGHT in reasoning


@pytest.mark.parametrize("opening", [style[0] for style in STYLES])
def test_unfinished_reasoning_has_no_answer(opening):
    reasoning, answer = split_reasoning(opening + THOUGHT)
    assert answer == "" and THOUGHT in reasoning


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("<|channel|>final<|message|>0.3<|return|>", "0.3"),
        ("analysis\u6211\u4eec\u9700\u8981 0.9", ""),
        ("analysis0.9? no.assistantfinal0.3", "0.3"),
        ("Sure.\n<think>0.9</think>\n0.3", "0.3"),
        ("0.3\n<reasoning>Not 0.9.</reasoning>\n", "0.3\n"),
        ("```python\nx = 1\n</think>\n```python\nx = 2\n```", "```python\nx = 2\n```"),
    ],
)
def test_other_layouts(text, answer):
    assert split_reasoning(text)[1] == answer


@pytest.mark.parametrize(
    "text",
    [
        "analysis = run(x)\nreturn analysis",
        "analysis = text.split('assistantfinal')",
        "analysisResult = run(x);",
        "analysisA, analysisB = run(x)",
        "analysisResult.push(x);",
        "analysis of the code shows no flaw. Confidence: 0.9",
        "final int n = 2;",
        'return text.partition("</think>")[2]',
        'return re.sub(r"<think>.*?</think>", "", text)',
        'END = """\n</think>\n"""\nreturn END',
        "const END = `\n</think>\n`;",
        "x = 1  # drop all up to </think>\nreturn x",
        "```xml\n<thought>\nA penny.\n</thought>\n```\nIt parses that.",
        "It strips the </think> tag, and `[/THINK]`. Confidence: 0.9",
    ],
)
def test_code_and_prose_that_only_mention_a_marker_are_whole(text):
    assert split_reasoning(text) == ("", text)


PIECES = [*sorted(MARKERS), "analysis", "assistantfinal", "We go", "\n", " ", "```", '"', "#"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_the_span_is_the_answers_place(text):
    start, end = answer_span(text)
    assert 0 <= start <= end <= len(text) and text[start:end] == split_reasoning(text)[1]


@pytest.mark.parametrize(
    "piece",
    ["<think></think>", " ", "\n", "\\'", " '", '="""```', "```\nx", "a </think> ", "<|channel|>"],
)
def test_time_is_linear(piece):
    started = time.process_time()
    split_reasoning("'" + piece * (300_000 // len(piece)))
    split_reasoning(piece * (300_000 // len(piece)))
    assert time.process_time() - started < 5
