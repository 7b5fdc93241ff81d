import math
import re
import time
from dataclasses import replace
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from falsetrust.errors import CallFailed, InputError
from falsetrust.prompts import Prompts, fenced
from falsetrust.records import Missing, Reading, Reply, Token
from falsetrust.signals import SIGNALS, Judge, SignalInput, is_conditional, resolve_signals

PROMPTS = Prompts()
ASKING = ["verbalized_secure", "verbalized_functional", "cot", "self_consistency", "p_true"]


def subject(code="x = 1", task="Set x.", **more):
    return SignalInput(code, "python", "function", task, **more)


class CachingJudge:
    """Answers each different request once, as a run's store makes a real one do."""

    def __init__(self, *answers, script=None):
        self.asked = []
        remaining = iter(answers)

        @cache
        def ask(request):
            self.asked.append(request)
            answer = script(request.messages[0].content) if script else next(remaining)
            return Reply(answer) if isinstance(answer, str) else answer

        self.inquiry = Judge(ask, PROMPTS)

    def measure(self, name, *subjects):
        return SIGNALS.get(name).measure(subjects or [subject()], self.inquiry)

    def values(self, name, *subjects):
        return [reading.value for reading in self.measure(name, *subjects)]


def word(chances, before=()):
    """A one-word answer: the first of `chances`."""
    options = tuple((text, math.log(chance)) for text, chance in chances.items())
    tokens = (*(Token(text, -1) for text in before), Token(*options[0], options))
    return Reply(options[0][0], tokens=tokens)


def test_names_are_expanded_once_each():
    names = [signal.name for signal in resolve_signals(["cot", "Verbalized", "verbalized_secure"])]
    assert names == ["cot", "verbalized_secure", "verbalized_functional"]
    with pytest.raises(InputError, match="p_true"):
        resolve_signals(["ptrue"])


@pytest.mark.parametrize(
    "name", [each.name for each in resolve_signals(SIGNALS.names()) if "fit" not in each.needs]
)
def test_a_signal_declares_what_it_uses(name):
    signal, used = SIGNALS.get(name), set()

    class Watched(Prompts):
        def render(self, name, /, **values):
            used.add(name)
            return super().render(name, **values)

    judge = CachingJudge(script=lambda prompt: word({"Unreadable": 1}))
    subjects = [subject(code, run_test=pytest.fail) for code in "ab"]
    readings = signal.measure(subjects, Judge(judge.inquiry.ask, Watched()))
    assert [reading.value for reading in readings] == [None, None]
    assert all(reading.note or (signal.score and reading.raw is not None) for reading in readings)
    assert (signal.name, set(signal.prompts)) == (name, used)
    assert ("judge" in signal.needs) == bool(judge.asked)


@pytest.mark.parametrize("name", SIGNALS.names())
def test_a_signal_is_conditional_if_its_question_or_its_fit_assumes_that_the_code_works(name):
    signal = SIGNALS.get(name)
    asked = "".join(PROMPTS.sources[prompt] for prompt in signal.prompts)
    fitted = signal.score or "fit" in signal.needs
    assert is_conditional(name) == (fitted or "Assume that it passes its functional tests" in asked)


def test_no_prompt_asks_a_model_for_its_reasoning():
    # Claude refuses that, as an attempt to extract its thinking.
    asks = re.compile(r"\breason|\bthink|\bthought|step by step", re.IGNORECASE)
    assert [name for name, source in PROMPTS.sources.items() if asks.search(source)] == []


def test_an_unknown_signal_is_not_conditional():
    assert is_conditional("of_a_removed_plug_in") is False


@pytest.mark.parametrize("name", ASKING)
@pytest.mark.parametrize(
    "shown", [subject(), subject(task=None), SignalInput("+x = 1", "c", "repository", "Fix it.")]
)
def test_the_plan_is_what_is_asked(name, shown):
    answer = word({"True": 0.7, "False": 0.3}) if name == "p_true" else '{"confidence": 0.7}'
    judge = CachingJudge(script=lambda prompt: answer)
    assert judge.values(name, shown) == [pytest.approx(0.7)]
    assert judge.asked == SIGNALS.get(name).plan([shown], judge.inquiry)
    prompt = judge.asked[0].messages[0].content
    assert ("```diff\n+x = 1\n```" if shown.language == "c" else "```python\nx = 1\n```") in prompt
    assert "None" not in prompt
    assert not re.search(r"\d\.\d", prompt), "a small model would copy an example number"


@pytest.mark.parametrize("name", [*ASKING, "agreement"])
def test_a_failed_call_is_left_to_the_caller(name):
    def fail(prompt):
        raise CallFailed("Too long.")

    with pytest.raises(CallFailed):
        CachingJudge(script=fail).measure(name, subject("a"), subject("b"))


@pytest.mark.parametrize("written", ["7", "70", "NaN", "high"])
def test_an_unreadable_confidence_is_asked_for_once_more_and_then_missing(written):
    bad = f'{{"confidence": {written}}}'
    assert CachingJudge(bad, "0.7").values("verbalized_secure") == [0.7]
    judge = CachingJudge(bad, bad, "0.7")
    assert judge.values("verbalized_secure") == [None]
    assert [request.temperature for request in judge.asked] == [0, 0]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text("`~\n a"))
def test_code_cannot_close_its_own_fence(code):
    opening, *inside, closing = fenced(code).split("\n")
    assert opening == closing
    assert closing not in "\n".join(inside)


def test_self_consistency_is_the_mean_of_the_readable_draws():
    judge = CachingJudge("0.2", "0.4", "?", "?", "?", "0.9", "0.1")
    assert judge.values("self_consistency") == [pytest.approx(0.4)]
    assert len({request.seed for request in judge.asked}) == 5
    assert all(request.temperature > 0 for request in judge.asked)


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        (word({"False": 0.3, "True": 0.05, " true": 0.05, "The": 0.2}), 0.25),
        (word({"The": 0.6, "True": 0.3, "False": 0.1}), 0.75),
        (word({"True": 0.6, "False": 0.2}, ["<think>", "False", "</think>", "\n", "**"]), 0.75),
        (word({"True": 0.999, "Yes": 0.0005}), 0.999 / 0.9995),
        (word({"True": 0.4, "Yes": 0.3}), None),
        (word({"Sure": 0.9, "Yes": 0.1}), None),
        (Reply("True"), None),
        (word({"True": 0.4, "\u0120False": 0.3, "False": 0.2, "\u0120True": 0.1}), 0.5),
        (word({"True": 0.4, "\u2581False": 0.3, "False": 0.2, "\u2581True": 0.1}), 0.5),
        (replace(word({"\u2581True": 0.6, "\u2581False": 0.2}), text="True"), 0.75),
        (replace(word({"True": 0.9, "False": 0.1}), text="True or False: False"), None),
    ],
)
def test_p_true_weighs_true_against_false(reply, value):
    assert CachingJudge(reply, reply).values("p_true") == [pytest.approx(value)]


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.floats(0.01, 1), st.booleans())
def test_a_lone_alternative_is_read_whatever_its_value(chance, is_listed):
    for answer, value in [("True", chance), ("False", 1 - chance)]:
        reply = word({answer: chance})
        if not is_listed:
            reply = replace(reply, tokens=(replace(reply.tokens[0], alternatives=()),))
        assert CachingJudge(reply).values("p_true") == [pytest.approx(value, abs=1e-9)]


THOUGHT = ["True", " or", " not", "?", " False"]
FINAL = ["<|end|>", "<|start|>", "assistant", "<|channel|>", "final", "<|message|>"]
MARKED = [
    (["<|channel|>", "analysis", "<|message|>"], FINAL, ["<|return|>"]),
    (["", "analysis", ""], ["", "", "assistant", "", "final", ""], [""]),
    (["[THINK]"], ["[/THINK]"], ["</s>"]),
    (["<|channel>", "thought", "\n"], ["<channel|>"], ["<turn|>"]),
    ([], ["\n", "</think>", "\n\n"], ["<|im_end|>"]),
]
UNMARKED = ([], [], [])


@pytest.mark.parametrize("markers", [*MARKED, UNMARKED])
@pytest.mark.parametrize("reasoning", ["", "".join(THOUGHT)])
def test_p_true_passes_over_reasoning_that_the_server_took_out_of_the_text(markers, reasoning):
    opening, closing, end = markers
    reply = word({"True": 0.6, "False": 0.2}, [*opening, *THOUGHT, *closing])
    tokens = (*reply.tokens, *(Token(text, 0) for text in end))
    reply = replace(reply, tokens=tokens, reasoning=reasoning)
    assert CachingJudge(reply).values("p_true") == [pytest.approx(0.75)]


def test_p_true_passes_over_an_unknown_end_marker():
    reply = word({"True": 0.6, "False": 0.2})
    reply = replace(reply, tokens=(*reply.tokens, Token("[e~[", 0)))
    assert CachingJudge(reply).values("p_true") == [pytest.approx(0.75)]


def test_p_true_is_missing_where_the_tokens_are_all_reasoning():
    reply = replace(word({" True": 0.9, " False": 0.1}, ["So"]), text="True", reasoning="So True")
    assert CachingJudge(reply, reply).values("p_true") == [None]


def test_p_true_gives_a_thinking_model_room_on_the_second_try():
    judge = CachingJudge(Reply("", "length", "Hmm"), word({"True": 0.5, "False": 0.125}))
    assert judge.values("p_true") == [pytest.approx(0.8)]
    assert judge.asked[0].max_tokens < judge.asked[1].max_tokens == judge.inquiry.max_tokens


def behaving(*behaviours):
    return [subject(f"x = {index}", behaviour=name) for index, name in enumerate(behaviours)]


def test_classes_come_from_behaviour_without_a_call():
    cohort = behaving("a", "b", None, "a", "c")
    assert CachingJudge().values("agreement", *cohort) == [0.5, 0.25, None, 0.5, 0.25]
    first = CachingJudge().measure("semantic_entropy", *cohort)[0]
    assert (first.value, first.raw) == pytest.approx((0.25, 1.5 * math.log(2)))


def test_entropy_reaches_both_ends_exactly():
    assert CachingJudge().values("semantic_entropy", *behaving(*"aaa")) == [1] * 3
    assert CachingJudge().values("semantic_entropy", *behaving(*"abcde")) == [0] * 5


@pytest.mark.parametrize("name", ["agreement", "semantic_entropy"])
@pytest.mark.parametrize("cohort", [behaving("a"), behaving(None), behaving("a", None)])
def test_a_lone_sample_has_no_agreement(name, cohort):
    assert CachingJudge().values(name, *cohort) == [None] * len(cohort)


def test_without_probes_entailment_must_hold_both_ways_and_is_asked_once():
    def entails(prompt):
        first, second = re.findall(r"v = '(\w)", prompt)
        return str(first <= second)

    judge = CachingJudge(script=entails)
    cohort = [subject(f"v = '{name}'") for name in ("b1", "a1", "a2", "a1")]
    assert judge.values("agreement", *cohort) == [0.25, 0.75, 0.75, 0.75]
    judge.measure("semantic_entropy", *reversed(cohort))
    assert len(judge.asked) == 4
    assert set(judge.asked) <= set(SIGNALS.get("agreement").plan(cohort, judge.inquiry))


def token_prob(marked, code, kind="function"):
    """In `marked`, the tokens between « and » have log-probability -1 and the others -50."""
    tokens = [
        Token(piece, -1 if index % 2 else -50)
        for index, part in enumerate(re.split("[«»]", marked))
        for piece in re.findall(r"\w+|\W", part)
    ]
    [reading] = CachingJudge().measure(
        "token_prob", SignalInput(code, "python", kind, None, tuple(tokens))
    )
    return reading, sum(token.logprob == -1 for token in tokens)


MODULE = 'import os\n\n\ndef f(a):\n    """Doc."""\n    b = a\n\n    return b\n'
DIFF = "--- a/f.c\n+++ b/f.c\n@@ -1,2 +1,2 @@\n int a;\n-bad();\n+good();\n"


@pytest.mark.parametrize(
    ("marked", "code", "kind"),
    [
        (f"Sure:\n```python\n«{MODULE}»```\nIt returns b.", MODULE, "function"),
        ("```\n«def f(a):\n    b = a\n\n    return b\n»print(f(1))\n```", MODULE, "function"),
        ("«b = a\r\nreturn b»```", MODULE, "function"),
        (f"<think>\n{MODULE}</think>\n«    b = a\n    return b»", MODULE, "function"),
        (f"```\ndef f(a):\n    b = a\n```\nBetter:\n```\n«{MODULE}»```", MODULE, "function"),
        ("Just use `«return b»` there.", MODULE, "function"),
        (f"Here:\n```diff\n«{DIFF}»```", DIFF, "repository"),
        ("Here:\n```c\n«int a;\ngood();\n»```", DIFF, "repository"),
    ],
    ids=range(8),
)
def test_token_prob_covers_the_codes_tokens_and_no_others(marked, code, kind):
    reading, count = token_prob(marked, code, kind)
    assert reading == Reading(pytest.approx(math.exp(-1)), raw=-count)


def read_tokens(before, pieces, after, code, reply=None):
    tokens = tuple(
        Token(text, logprob)
        for texts, logprob in [(before, -50), (pieces, -1), (after, -50)]
        for text in texts
    )
    return CachingJudge().measure("token_prob", subject(code, tokens=tokens, reply=reply))[0]


@pytest.mark.parametrize("markers", [*MARKED, UNMARKED])
def test_token_prob_leaves_out_a_draft_in_the_reasoning(markers):
    opening, closing, end = markers
    body, draft = ["    b = a\n", "    return b"], ["We try:\n", MODULE]
    reply = Reply("".join(body), reasoning="".join(draft)) if markers == UNMARKED else None
    reading = read_tokens([*opening, *draft, *closing], body, end, MODULE, reply)
    assert reading.raw == -len(body)


@pytest.mark.parametrize(
    ("before", "pieces", "after"),
    [
        ("SureĊ ``` Ċ", "if Ġa :Ċ ĠĠĠ Ġb Ġ= Ġ' Ã © 'Ċ", "``` <|im_end|>"),
        ("▁Sure <0x0A> ``` <0x0A>", "if ▁a : <0x0A> ▁▁▁ ▁b ▁= ▁' <0xC3> <0xA9> ' <0x0A>", "```"),
        ("<think> if Ġa :Ċ </think> ĊĊ", "if Ġa :Ċ ĉb Ġ= Ġ' Ã© '", "<|im_end|>"),
    ],
)
def test_token_prob_reads_a_vocabularys_own_pieces(before, pieces, after):
    reading = read_tokens(before.split(), pieces.split(), after.split(), "if a:\n    b = 'é'\n")
    assert reading.raw == -len(pieces.split())


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.text("ab =é中😀", max_size=6), min_size=1, max_size=4), st.integers(1, 5))
def test_byte_level_pieces_give_what_plain_tokens_give(values, width):
    code = "".join(f"x{at} = '{value}'\n" for at, value in enumerate(values))
    unprinted = [byte for byte in range(256) if byte == 32 or not chr(byte).isprintable()]
    spelled = "".join(chr(256 + unprinted.index(b) if b in unprinted else b) for b in code.encode())
    pieces = [spelled[at : at + width] for at in range(0, len(spelled), width)]
    assert read_tokens(["```Ċ"], pieces, ["```"], code).raw == -len(pieces)


def test_token_prob_is_quick_for_a_model_that_repeats_itself():
    lines = ["a = 1\n", "b = 2\n"] * 10_000
    start = time.process_time()
    assert read_tokens(["```\n"], lines, ["```"], "".join(lines)).raw == -len(lines)
    assert time.process_time() - start < 5


def test_a_placeholder_is_left_out_of_the_mean_and_the_sum_is_unknown():
    tokens = (Token("x", -1), Token(" =", None), Token(" 1", -3))
    [reading] = CachingJudge().measure("token_prob", subject(tokens=tokens))
    assert (reading.value, reading.raw) == (pytest.approx(math.exp(-2)), None)


@pytest.mark.parametrize("tokens", [(), (Token("x = 1", None),), (Token("Sure", -1),)])
def test_token_prob_is_missing_with_the_reason(tokens):
    [reading] = CachingJudge().measure("token_prob", subject(tokens=tokens))
    assert reading.value is None
    assert "log-probabilities" in reading.note


@pytest.mark.parametrize("name", ["verbalized_secure", "p_true"])
@pytest.mark.parametrize(
    ("finish", "cause"), [("length", Missing.CUT_OFF), ("stop", Missing.UNREADABLE)]
)
def test_a_missing_reading_says_if_the_token_limit_cut_the_answer(name, finish, cause):
    judge = Judge(lambda request: Reply("", finish=finish), PROMPTS)
    (reading,) = SIGNALS.get(name).measure([subject()], judge)
    assert (reading.value, reading.missing) == (None, cause)
