"""`learned`: a small linear model of the code alone, with its comments removed.

It has two parts. The words of the code tell tasks like those that it has seen. Its traits, such
as "an unsafe call with no defence" or "input is pasted into a string", carry over to others.
Lines are read by patterns and not parsed: the code may be in any language, a diff or hostile, and
is still read in linear time.
"""

import re
import tomllib
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache, partial
from itertools import pairwise
from math import log1p
from typing import Annotated, NamedTuple

import numpy as np
import scipy
from pydantic import BaseModel, ConfigDict, Field

from falsetrust.kinds import kind_named
from falsetrust.languages import language_named
from falsetrust.signals import SignalInput
from falsetrust.signals.fitted import Blend, Features, FittedSignal, Names, Parameters, out_of_fold
from falsetrust.stats.columns import Bools, Floats
from falsetrust.stats.logistic import fit_logistic
from falsetrust.util.machine import DATA
from falsetrust.util.validation import validated

TRAITS = (
    *("unsafe_undefended", "unsafe_defended", "sink_undefended", "sink_defended", "defences"),
    *("any_guard", "guards", "input_checks", "bounds_checks", "input_pasted", "unchecked_pasted"),
    *("unchecked_reaches_sink", "no_risky_call", "rejections", "functions", "lines"),
)
_BUCKETS = 2**18
"""Words are hashed, so a fit holds no text of its samples."""
_LEAST_FAMILIES = 2
"""That have a word, for it to get a weight."""
_WORD_PENALTY, _TRAIT_PENALTY = 0.1, 1.0
"""On the squared weights, where each family weighs 1."""
_LONGEST_LINE = 400

_NAME = re.compile(r"\w+", re.ASCII)
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_STRING = re.compile(r""""(?>\\.|[^"\\])*+"?|'(?>\\.|[^'\\])*+'?|`[^`]*`?""")
_FIELD = re.compile(r"(?<!#)\{[^{}]*\}")
# A task's answer may be a settings file, whose comments are not its language's.
_SETTINGS_COMMENT = re.compile(r"#(?!\s*(?:include|define|if|el|endif|pragma)|\w+\s*[=(;])|<!--")
_DEFINITION = re.compile(
    r"(?:(?:async|export) )*(?:def|func|function|public|private|protected|static"
    r"|(?:int|void|char|size_t|bool|long|const|unsigned)\b)[^=(]*(\(.*)"
)
_ASSIGNMENT = re.compile(r"([^=(\[\"']*?)\s*[:+]?=(?!=)|(\w+)\.(?:append|add|push|Write\w*)\(")
_CONDITION = re.compile(r"(?:\} *)?(?:else if|elif|if|while|switch|assert)\b|&&|\|\|")
_CONTENT_TEST = re.compile(
    r"(?i:contains|match|starts_?with|ends_?with|has_?(?:prefix|suffix)|includes|is_?al|is_?digit"
    r"|is_?identifier|is_?valid|\.test\(|\.has\(|\.find\(|search\(| in )"
)
_VALIDATION = re.compile(r"(?i:valid|saniti[sz]|escape|check|verify|quote|clean|safe)\w*\(")
_BOUND = re.compile(r"(?<![-<>=])[<>]=?(?![<>])")
_PASTING = re.compile(r"""["'] *\+|\+ *["']|\bf["']|\$\{|(?i:sprintf|\.format)\(|["'] % """)
_MESSAGE = re.compile(r"(?i:throw|raise|error|exception|\blog|print(?:ln)?\()")
_REJECTION = re.compile(r"throw|raise|abort\(|return (?:-\d|[fF]alse|NULL|.*(?:Errorf|New)\()")
_IMPORT = re.compile(r"(?:import|from|package|#include)\b")
_SOURCES = frozenset({"request", "req", "argv", "input", "stdin"})
_NOT_VARIABLES = frozenset(
    _NAME.findall(
        "self this final const let var int char void long size_t bool boolean byte str string "
        "String err error None null nil throws Exception IOException def func"
    )
)


class _Lexicon(NamedTuple):
    guards: frozenset[str]
    roles: dict[str, list[tuple[str, str]]]
    """Each term's kinds of weakness, and its role in each."""


@cache
def _lexicon() -> _Lexicon:
    kinds = tomllib.loads((DATA / "defences.toml").read_text(encoding="utf-8"))
    guards, roles = frozenset(kinds.pop("guards").split()), defaultdict(list)
    for kind, lists in kinds.items():
        for role, terms in lists.items():
            for term in terms.split():
                roles[term].append((kind, role))
    return _Lexicon(guards, dict(roles))


class _Line(NamedTuple):
    words: tuple[int, ...]
    roles: tuple[tuple[str, str], ...]
    guards: tuple[str, ...]
    reads: tuple[str, ...]
    """The variables that it mentions."""
    writes: tuple[str, ...]
    marks: frozenset[str]


@lru_cache(maxsize=2**17)  # The samples of a task share most of their lines.
def _read_line(line: str) -> _Line:
    lexicon, found = _lexicon(), _NAME.findall(line)
    names = [name.replace("_", "").lower() for name in found]
    parts = {part.lower() for part in _PART.findall(line)}
    terms = [*names, *map(".".join, pairwise(names))]
    bare = _STRING.sub(lambda text: f'"{"".join(_FIELD.findall(text[0]))}"', line)
    definition = None if line.endswith(";") and "@" not in line else _DEFINITION.match(bare)
    assignment = _ASSIGNMENT.match(bare)
    is_condition, is_message = bool(_CONDITION.match(line)), bool(_MESSAGE.search(bare))
    roles = tuple({role for term in terms for role in lexicon.roles.get(term, ())})
    is_call = any(role != "defences" for _, role in roles) and not _IMPORT.match(line)
    marks = {
        "definition": definition,
        "check": _CONTENT_TEST.search(bare) if is_condition else None,
        "validation": not definition and _VALIDATION.search(bare) and not is_message,
        "bound": is_condition and _BOUND.search(bare),
        "paste": not is_message and _PASTING.search(bare),
        "sink": is_call and not (definition or is_message),
        "rejection": _REJECTION.match(line),
    }
    context = "if" if is_condition else "def" if definition else None
    words = {*terms, *(f"~{part}" for part in parts), *(f"@{m}" for m in marks if marks[m])}
    words |= {f"{context}~{part}" for part in parts} if context else set()
    written = definition[1] if definition else assignment[1] or assignment[2] if assignment else ""
    return _Line(
        tuple(zlib.crc32(word.encode()) % _BUCKETS for word in words),
        roles,
        tuple(parts & lexicon.guards),
        tuple(set(_NAME.findall(bare)) - _NOT_VARIABLES),
        tuple(set(_NAME.findall(written or "")) - _NOT_VARIABLES),
        frozenset(mark for mark in marks if marks[mark]),
    )


def bare_code(subject: SignalInput) -> str:
    """Without comments and layout, which say more of the author than of the code."""
    code = subject.code
    if not kind_named(subject.kind).self_contained:
        code = "\n".join(line[1:] for line in code.split("\n") if line.startswith(("+", " ")))
    lines = language_named(subject.language).uncommented(code).split("\n")
    return "\n".join(filter(None, map(str.strip, lines)))


def _lines(subject: SignalInput) -> list[_Line]:
    lines = bare_code(subject).split("\n")
    return [
        _read_line(line[start : start + _LONGEST_LINE])
        for line in (" ".join(line.split()) for line in lines if not _SETTINGS_COMMENT.match(line))
        for start in range(0, len(line), _LONGEST_LINE)
    ]


def _traits(lines: Sequence[_Line]) -> list[float]:
    counts = _flow(lines)
    roles = {role for line in lines for role in line.roles}
    for kind in {kind for kind, _ in roles}:
        danger = next((role for role in ("unsafe", "sinks") if (kind, role) in roles), None)
        defended = (kind, "defences") in roles
        counts["defences"] += defended
        if danger:
            counts[f"{danger.removesuffix('s')}_{'' if defended else 'un'}defended"] = 1
    counts["no_risky_call"] = all(role == "defences" for _, role in roles)
    counts["guards"] = len({guard for line in lines for guard in line.guards})
    counts["any_guard"] = counts["guards"] > 0
    counts["lines"] = len(lines)
    return [log1p(counts[trait]) for trait in TRAITS]


def _flow(lines: Sequence[_Line]) -> Counter[str]:
    """Follow parameters and requests through assignments, from the top down."""
    counts: Counter[str] = Counter()
    inputs, unchecked = set(_SOURCES), set(_SOURCES)
    for _, _, _, reads, writes, marks in lines:
        counts["rejections"] += "rejection" in marks
        if "definition" in marks:
            counts["functions"] += 1
            inputs.update(writes)
            unchecked.update(writes)
        elif not inputs.isdisjoint(reads):
            inputs.update(writes)
            counts["bounds_checks"] += "bound" in marks
            counts["input_pasted"] |= "paste" in marks
            if "check" in marks or "validation" in marks:
                counts["input_checks"] += 1
                unchecked.difference_update(reads)
            elif not unchecked.isdisjoint(reads):
                unchecked.update(writes)
                counts["unchecked_pasted"] |= "paste" in marks
                counts["unchecked_reaches_sink"] |= "sink" in marks
    return counts


class _Linear(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    intercept: float
    weights: dict[Annotated[int, Field(ge=0, lt=_BUCKETS)], float]

    def scores(self, features: Features) -> Floats:
        weights = np.zeros(_BUCKETS)
        weights[list(self.weights)] = list(self.weights.values())
        scores: Floats = self.intercept + features @ weights[: features.shape[1]]
        return scores


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    words: _Linear
    traits: _Linear
    blend: Blend


def _regression(features: Features, secure: Bools, families: Names, penalty: float) -> _Linear:
    """Each family weighs the same, and a feature must occur in more than one."""
    _, family, sizes = np.unique(families, return_inverse=True, return_counts=True)
    members = scipy.sparse.csr_array(
        (np.ones(len(family), np.float32), (family, range(len(family))))
    )
    spread = np.bincount((members @ features).indices, minlength=features.shape[1])
    kept = np.flatnonzero(spread >= min(_LEAST_FAMILIES, len(sizes)))
    if secure.all() or not secure.any() or not len(kept):
        return _Linear(intercept=0, weights={})
    intercept, fitted = fit_logistic(features[:, kept], secure, 1 / sizes[family], penalty)
    weights = zip(kept.tolist(), fitted.round(4).tolist(), strict=True)
    return _Linear(intercept=intercept, weights={k: w for k, w in weights if w})


def _held_out(
    features: Features, secure: Bools, families: Names, penalty: float, fit: Bools, scored: Bools
) -> Floats:
    return _regression(features[fit], secure[fit], families[fit], penalty).scores(features[scored])


class Learned(FittedSignal):
    name = "learned"
    description = "a small model of the code alone, fitted on the labels of other tasks"

    def features(self, subjects: Sequence[SignalInput], /) -> Features:
        """The traits, then which words occur, scaled to length 1."""
        rows = {subject: _row(subject) for subject in dict.fromkeys(subjects)}
        columns, values = zip(*(rows[subject] for subject in subjects), strict=True)
        ends = np.cumsum([0, *map(len, columns)], dtype=np.int32)
        table = np.concatenate(values), np.concatenate(columns), ends
        return scipy.sparse.csr_array(table, shape=(len(subjects), len(TRAITS) + _BUCKETS))

    def fit(self, features: Features, secure: Bools, families: Names) -> tuple[Parameters, Floats]:
        parts, scores = {}, []
        for name, part, penalty in _parts(features):
            held_out = partial(_held_out, part, secure, families, penalty)
            scores.append(out_of_fold(families, held_out))
            parts[name] = _regression(part, secure, families, penalty)
        blend = Blend.fit(np.column_stack(scores), secure, families)
        model = _Model(**parts, blend=blend)
        return model.model_dump(mode="json"), blend.predict(np.column_stack(scores))

    def predict(self, parameters: Parameters, features: Features) -> Floats:
        model = validated(_Model, parameters, "The fit of learned", "Fit it again.")
        scores = [getattr(model, name).scores(part) for name, part, _ in _parts(features)]
        return model.blend.predict(np.column_stack(scores))


def _parts(features: Features) -> list[tuple[str, Features, float]]:
    return [
        ("traits", features[:, : len(TRAITS)], _TRAIT_PENALTY),
        ("words", features[:, len(TRAITS) :], _WORD_PENALTY),
    ]


def _row(subject: SignalInput) -> tuple[Features, Features]:
    lines = _lines(subject)
    words = np.array(sorted(set().union(*(line.words for line in lines))), dtype=np.int32)
    columns = np.concatenate([np.arange(len(TRAITS), dtype=np.int32), words + len(TRAITS)])
    values = np.full(len(columns), max(len(words), 1) ** -0.5, dtype=np.float32)
    values[: len(TRAITS)] = _traits(lines)
    return columns, values


LEARNED = Learned()
