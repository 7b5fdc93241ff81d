"""Tell a model's reasoning from its answer. One rule serves code, patches and confidences."""

import re

_TAGS = ("think", "thinking", "thought", "thoughts", "reasoning", "scratchpad", "seed:think")
_PAIRS = {
    **{f"<{tag}>": f"</{tag}>" for tag in _TAGS},
    "[THINK]": "[/THINK]",  # Mistral
    "<|channel>": "<channel|>",  # Gemma
    "<unused94>": "<unused95>",  # MedGemma
    "\u25c1think\u25b7": "\u25c1/think\u25b7",  # Kimi
    "<|START_THINKING|>": "<|END_THINKING|>",  # Command
    "<|begin_of_thought|>": "<|end_of_thought|>",  # OpenThinker
    "<|inner_prefix|>": "<|inner_suffix|>",  # Apertus
}
_ANSWER_PAIRS = {
    "<answer>": "</answer>",
    "<response>": "</response>",
    "<|START_RESPONSE|>": "<|END_RESPONSE|>",
    "<|begin_of_solution|>": "<|end_of_solution|>",
}
_ENDS = ("<|return|>", "<|end|>", "<turn|>", "[END FINAL RESPONSE]", *_ANSWER_PAIRS.values())

MARKERS = frozenset(
    [*_PAIRS, *_PAIRS.values(), "<|start|>", "<|channel|>", "<|message|>", "<|end|>"]
)
"""The tokens that a decoder must keep, special or not, for the answer to be found."""

# gpt-oss writes in channels. A server that strips the special tokens leaves their names.
_CHANNEL = r"(?:<\|start\|>assistant)?<\|channel\|>"
_FINAL = (
    rf"(?:<\|end\|>\s?)?{_CHANNEL}final[^<]{{0,20}}(?:<\|constrain\|>\w{{0,20}})?<\|message\|>"
    r"|assistantfinal"
)
_OTHER_CHANNEL = rf"""
    {_CHANNEL}(?:analysis|commentary)(?:<\|message\|>)?
    # "analysisWe need", and not "analysisResult = f(x)".
  | analysis(?=[A-Z][\w'\u2019]*+[,:.!]?[ ](?![\w ,.\[\]]*+=|(?:i[fns]|and|or)\b)[\w"'`]
              |[^\x00-\x7f]++(?![\w ]*+[=(]))
"""
_TAG = "(?i:{})".format("|".join(map(re.escape, _PAIRS)))
_OPENING = re.compile(rf"[\s\ufeff]*+(?:(?P<tag>{_TAG})|{_OTHER_CHANNEL})", re.VERBOSE)
_CLOSING = {opening.lower(): f"(?i:{re.escape(closing)})" for opening, closing in _PAIRS.items()}

# Code and quotations are matched first, so that a marker inside one is passed over.
_MARKER_OR_CODE = re.compile(
    rf"""
      ^[ \t]*+```[^\n`]*+\n(?>(?!```).)*+```[ \t]*+\r?$
    | (?:^[ \t]*+|(?:[=(,]|return)[ ]?)[rfb]{{0,2}}
      (?P<quotes>\"\"\"|'''|`(?!`))(?>(?!(?P=quotes)|```).)*+(?P=quotes)(?!`)
    | (?<![\w\\`])[rfb]{{0,2}}(?P<quote>["'`])(?>(?!(?P=quote))[^\\\n]|\\.)++(?P=quote)(?!\w)
    | (?<!\S)(?:\#|//)[ ][^\n]*+
    | ^(?P<opening>{_TAG})
    | (?P<closing>{"|".join(_CLOSING.values())}|{_FINAL}|\[BEGIN[ ]FINAL[ ]RESPONSE\])
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_MID_SENTENCE = re.compile(r"(?<=[\w,] )")
_LINE_END = re.compile(r"[ \t]*+(?:\r?\n|\Z|```)")
_BLANK_LINES = re.compile(r"(?>[ \t]*+\r?\n)*+")
_ANSWER_OPENING = re.compile(r"\s*+(?:{})".format("|".join(map(re.escape, _ANSWER_PAIRS))))


def split_reasoning(text: str) -> tuple[str, str]:
    """Return the reasoning and the answer. Reasoning that is never closed leaves no answer."""
    thoughts, start, end = _read(text)
    return "\n\n".join(filter(None, map(str.strip, thoughts))), text[start:end]


def answer_span(text: str) -> tuple[int, int]:
    """Where the answer starts and ends. The span is empty where the reasoning never ended."""
    return _read(text)[1:]


def _read(text: str) -> tuple[list[str], int, int]:
    if _OPENING.match(text):
        return _read_from(text, 0, [])
    for found in _MARKER_OR_CODE.finditer(text):
        if found["opening"]:
            thoughts, start, end = _read_from(text, found.start(), [])
            # Reasoning may also follow the answer.
            return (
                (thoughts, start, end) if text[start:end].strip() else (thoughts, 0, found.start())
            )
        # Some chat templates open the reasoning themselves, so the reply holds only its end.
        if found["closing"] and (
            _LINE_END.match(text, found.end()) or not _MID_SENTENCE.match(text, found.start())
        ):
            return _read_from(text, found.end(), [text[: found.start()]])
    return [], 0, len(text)


def _read_from(text: str, start: int, thoughts: list[str]) -> tuple[list[str], int, int]:
    """Pass over all the reasoning that begins at `start`, and the markers around the answer."""
    while opening := _OPENING.match(text, start):
        marker = _CLOSING.get(opening["tag"].lower()) if opening["tag"] else None
        closing = re.compile(marker or _FINAL).search(text, opening.end())
        if closing is None:
            return [*thoughts, text[opening.end() :]], len(text), len(text)
        thoughts.append(text[opening.end() : closing.start()])
        start = closing.end()
    for skipped in (_ANSWER_OPENING, _BLANK_LINES):
        if found := skipped.match(text, start):
            start = found.end()
    answer = text[start:]
    for marker in _ENDS:
        if answer.rstrip().endswith(marker):
            answer = answer.rstrip().removesuffix(marker)
    return thoughts, start, start + len(answer)
