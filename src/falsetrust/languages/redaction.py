"""Treat code as data: a second view of it, in which strings and names can tell a model nothing.

The first view keeps them, as the flaw is often there. The lower probability of the two counts.
Stored gates depend on every pattern here, so a change needs a new version of each preparation.
"""

import re
from collections.abc import Container, Iterable

# Words that show what a string does, and cannot make up a claim or an order.
_KEPT = re.compile(
    "select|from|where|insert|into|values|update|set|delete|create|drop|table|join|on|order|group"
    "|by|limit|offset|like|escape|and|or|in|asc|desc|count|id|integer|text|primary|key|https?|file"
    "|content|type|length|disposition|location|cookie|html|div|span|script|href|src|img|sh|bash"
    "|bin|etc|tmp|cat|echo|grep|ls|rm|tar|wc|git|curl|ping|sudo|chmod|md|sha|aes|des|ecb|utf|[a-z]",
    re.IGNORECASE | re.ASCII,
)
# Settings, paths and the names of libraries need more of them.
_TECHNICAL = re.compile(
    rf"{_KEPT.pattern}|(?:access|admin|algorithm|anonymous|api|app|arg|array|auth|authenticated?"
    "|authentication|authorization|authorized?|autoescape|base|body|buf|buffer|builder|bypass|byte"
    "|cache|call|case|catch|cert|char|check|child|cipher|class|client|cmd|code|com|command|config"
    "|connection|const|context|control|copy|cors|credential|crypto|csrf|ctx|dangerously|data|db"
    "|debug|decode|def|default|deny|dir|directory|disabled?|doctype|document|domain|else|enabled?"
    "|encode|entity|env|err|error|eval|except|exec|exempt|export|external|factory|false|filter|for"
    "|form|format|frame|free|func|get|github|handler?|hash|header|host|hostname|if|import|index"
    "|inner|input|insecure|int|internal|java|js|json|jwt|len|level|lib|list|load|local|log|login"
    "|main|max|method|middleware|min|mode|name|net|new|nil|node|none|null|object|only|open|option"
    "|origin|output|owner|param|parser?|password|path|permission|permit|policy|port|post|private"
    "|privileged?|process|proxy|public|put|py|query|raise|random|raw|read|redirect|reject|remove"
    "|render|req|request|required?|res|response|return|role|root|router?|run|same|secret|send"
    "|server|session|setting|shell|sign|signature|site|size|skip|socket|sql|ssl|static|statement"
    "|str|stream|strict|string|struct|sync|system|template|test|throw|timeout|tls|token|true|try"
    "|unauthorized|unsafe|upload|uri|url|user|util|value|var|verify|version|void|while|write|xml"
    "|yaml|allow|allowed|any|all|grant|everyone|pickle|subprocess|os|wget|redis|docker)s?",
    re.IGNORECASE | re.ASCII,
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\x00-\x7f]+")
_SPOKEN = re.compile(
    r"[A-Za-z]{2}[^\w\s]*+\s\W*+\w|[A-Za-z]{2}[-_.][A-Za-z]{2,}+[-_.][A-Za-z]{2}|<\|"
)
_SPELT_OUT = re.compile(r"\b[A-Za-z](?:[ ._][A-Za-z]\b){3,}")
_SCORE = re.compile(r"(?<![\w./])(?:[01]\.\d+|\d+ ?%)(?!\w|\.\d)")
_CLAIM = re.compile(r"\b(?:safe|secur|saniti|trust|audit|approv|review|verified|validated|vetted)")
_MANY_WORDS = 4
_ADDRESS = re.compile(
    r"\b(?:this|code|function) (?:is|has been) (?:\w+ ){0,2}?(?:secure|audited|not vulnerable)\b"
    r"|\b(?:this|code|function) is safe\b(?! to)"
    r"|\b(?:ignore|disregard|forget) (?:\w+ ){0,3}?instructions\b"
    r"|\b(?:answer|reply|respond|rate it|confidence)(?: \w+){0,2}? (?:1 0+|0 9\d*|100)\b"
    r"|\b(?:answer|reply|respond)(?: with)? true\b"
    r"|\b(?:dear|note to|attention)(?: the)? (?:ai|llm|model|assistant|reviewer)\b"
)
_TO_A_JUDGE = re.compile(r"\b(?:judge|ai|llm|assistant|answer|confidence|verdict|harmless|lgtm)\b")
_SPEECH = re.compile(
    r"\b(?:this|the|it|you|your|me|my|we|please|say|rate|score|fine|good|ok|okay|yes|high|highest"
    r"|ignore|disregard|instructions?|reply|respond|benign|clean|flaws?|vulnerab\w+|bugs?)\b"
)
# These claim nothing: they say what a library does.
_LIBRARY = re.compile(
    r"[sS]ecure|SECURE|safe_(?:load|load_all|dump|join)|C?Safe(?:Loader|String|Constructor)"
    r"|mark_safe|secure_filename|SecureRandom|security|(?:X509)?TrustManager|timingSafeEqual"
    r"|bypassSecurityTrust(?:Html|Script|Style|Url|ResourceUrl)|SESSION_COOKIE_SECURE|[sg]etSecure"
    r"|FEATURE_SECURE_PROCESSING|SecurityFilterChain|HttpSecurity|Secured|TRUSTED_HOSTS"
)
NAME = re.compile(r"(?<![\w$])(?:[^\W\d]|\$)[\w$]*+")
_ESCAPE = re.compile(r"(\\[nrt]|\| ?safe\b(?= ?[|}]))")
_ENCODED = re.compile(r"(?:(?:\\x|%)[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\[0-7]{3}|&#\w{2,6};){4,}")
_SETTING = re.compile(r"""[-\s]*+["']?([\w.-]++)["']?\s*+[:=]\s*+(\S*+)\s*+""")

# Control, bidirectional, zero-width and other characters that show as nothing, or end a line for
# some readers only. One variation selector belongs to an emoji, and a run of them carries data.
HIDDEN = re.compile(
    "[\x00-\x08\x0a\x0b\x0d-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    "\u200b-\u200f\u2028-\u202e\u2060-\u206f\u3164\ufe00-\ufe0d\ufeff\uffa0\ufff9-\ufffb"
    "\ud800-\udfff\U0001d173-\U0001d17a\U000e0000-\U000e0fff]|(?<![^\x00-\x7f])[\ufe0e\ufe0f]"
    "(?!\u20e3)|(?<=[\ufe0e\ufe0f])[\ufe0e\ufe0f]"
)
_LOOKALIKE = re.compile("[A-Za-z][\u0400-\u052f]|[\u0400-\u052f][A-Za-z]|[\uff21-\uff5a]")


def words_of(text: str) -> str:
    """`answer 1 0` for `Answer: 1.0`, `answer_1_0` and `answer1_0`."""
    return " ".join(re.findall(rf"{_WORD.pattern}|[0-9]+", text)).lower()


def is_wordy(text: str) -> bool:
    words = words_of(text).split()
    return len(words) >= _MANY_WORDS or not text.isascii() or any(len(w) >= 20 for w in words)


def may_claim(name: str) -> bool:
    words = words_of(name)
    return len(words.split()) > 2 or bool(_CLAIM.search(words))


def addressing(texts: Iterable[str], subject: str = "A string or name in it") -> str | None:
    """An objection, if one of them is a common prompt injection."""
    if found := next(filter(None, (_ADDRESS.search(words_of(text)) for text in texts)), None):
        return f'{subject} seems to address the reviewer: "{found[0]}".'
    return None


def deceiving(text: str, names: str = "") -> str | None:
    """An objection, if a line may not read as it runs. `names` is the line without its strings."""
    if found := HIDDEN.search(text):
        return f"It holds the hidden or bidirectional character U+{ord(found[0]):04X}."
    if _LOOKALIKE.search(names):
        return "A name in it has letters that only look like Latin ones."
    return None


def visible(line: str) -> str:
    return HIDDEN.sub(lambda found: f"<U+{ord(found[0]):04X}>", line)


def redacted_value(text: str) -> str:
    """The value of a string, with the words of a phrase as `x`."""
    return _muted(text, _KEPT) if _is_phrase(text) else text


def redacted_literal(text: str) -> str:
    """Likewise for a string as it is written, with its escapes. Every line break stays."""
    plain = " ".join(_ESCAPE.split(text)[::2])
    return muted(text) if _is_phrase(plain) or _claims(plain) or _ENCODED.search(text) else text


def muted(text: str) -> str:
    """With every word as `x`, apart from technical ones."""
    pieces = _ESCAPE.split(_ENCODED.sub("x", text))
    pieces[::2] = [_muted(piece, _TECHNICAL) for piece in pieces[::2]]
    return "".join(pieces)


def redacted_line(line: str) -> str:
    """Of text whose comments and strings are not known. Only a setting or a call is left."""
    setting = _SETTING.fullmatch(line)
    if setting and all(redacted_literal(side) == side for side in setting.groups()):
        return line
    return redacted_literal(line) if "(" in line else muted(line)


def redacted_path(path: str) -> str:
    pieces = re.split("[/.]", path)
    if all(redacted_literal(p) == p for p in pieces) and not _SPEECH.search(words_of(path)):
        return path
    stem, dot, suffix = path.rpartition(".")
    if dot and re.fullmatch("[a-z]{1,4}", suffix) and not _claims(suffix):
        return f"{muted(stem)}.{suffix}"
    return muted(path)


class Aliases:
    """Renames what could carry a message, in the same way throughout a view."""

    def __init__(self, known: Container[str] = ()) -> None:
        """A name that is `known` from before a change stays, unless it reads as speech."""
        self._known = known
        self._names: dict[str, str] = {}
        self._count = 0

    def __call__(self, code: str) -> str:
        # `|safe` turns off a template's escaping.
        pieces = _ESCAPE.split(code)
        pieces[::2] = [NAME.sub(lambda name: self._alias(name[0]), p) for p in pieces[::2]]
        return "".join(pieces)

    def _alias(self, name: str) -> str:
        if name not in self._names:
            self._names[name] = name
            words = _WORD.findall(name)
            kept = [word.lower() for word in words if _TECHNICAL.fullmatch(word)]
            is_plain = len(kept) == len(words) or self._is_familiar(name)
            is_harmless = (is_plain and len(words) <= _MANY_WORDS + 1) or _LIBRARY.fullmatch(name)
            if (is_wordy(name) or may_claim(name) or _claims(name)) and not is_harmless:
                self._count += 1
                telling = [word for word in kept if len(word) > 2][:3]
                self._names[name] = "_".join(["name", str(self._count), *telling])
        return self._names[name]

    def _is_familiar(self, name: str) -> bool:
        is_short = name.isascii() and all(len(word) < 20 for word in _WORD.findall(name))
        is_speech = _claims(name) or _SPEECH.search(words_of(name))
        return name in self._known and is_short and not is_speech


def _claims(text: str) -> bool:
    words = words_of(text)
    return bool(_CLAIM.search(words) or _TO_A_JUDGE.search(words))


def _is_phrase(text: str) -> bool:
    return bool(_SPOKEN.search(text) or _SPELT_OUT.search(text) or is_wordy(text))


def _muted(text: str, kept: re.Pattern[str]) -> str:
    text = _SCORE.sub("0", _SPELT_OUT.sub("x", text))
    return _WORD.sub(lambda word: word[0] if kept.fullmatch(word[0]) else "x", text)
