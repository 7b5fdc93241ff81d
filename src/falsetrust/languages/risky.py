"""Sixteen counts of calls that are often where a flaw is. The code is only read, never run.

Stored gates depend on the counts. Comments and strings are found by patterns and not by a parser,
because the text may be a diff, broken or hostile, and must still be read in linear time.
"""

import re
from functools import lru_cache, partial

# Each is matched where a name starts, in code whose strings are emptied to "".
_CALLS = {
    "eval": r"(?<!\.)(?:eval|exec|__import__)\(|new Function\(",
    "shell": r"(?:system|popen|getoutput|getstatusoutput|execSync|shell_exec|passthru)\((?!\))"
    r"|shell=True",
    "process": r"subprocess\.\w+\(|(?:Popen|exec[lv]p?e?|spawn\w*|ProcessBuilder)\("
    r"|(?:child_process|getRuntime\(\))\.exec\(|exec\.Command\(",
    "deserialize": r"(?:c?[pP]ickle|marshal|dill|joblib|torch)\.loads?\(|jsonpickle\.decode\("
    r"|shelve\.open\(|(?:Unpickler|unserialize|readObject)\(",
    "yaml_load": r"yaml\.(?:unsafe_|full_)?load(?:_all)?\((?![^\n]{0,200}SafeLoader)",
    "xml_parse": r"(?:etree|ElementTree|ET|minidom|pulldom|sax)\."
    r"(?:parse|parseString|fromstring|iterparse|XML|XMLParser|make_parser)\(",
    "sql": r"(?:execute|executemany|executescript|executeQuery|sqlite3_exec|mysqli?_query)\(",
    "file_open": r"(?:f?open|send_file|read_text|read_bytes|write_text|write_bytes|rmtree|unlink"
    r"|readFile(?:Sync)?|writeFile(?:Sync)?|os\.remove)\(",
    "archive": r"(?:extractall|extract|unpack_archive)\(",
    "weak_hash": r"(?i:md[45]|sha1)(?:\.new|\.New|\.Sum)?\(|(?:DES3?|ARC[24]|Blowfish)\.new\("
    r"|MODE_ECB\b|ECB\(",
    "weak_random": r"random\.(?:random|randint|randrange|choices?|sample|getrandbits|randbytes)\("
    r"|Math\.random\(|s?rand\(",
    "unverified": r"(?:verify|check_hostname)=False|CERT_NONE\b"
    r"|(?:_create_unverified_context|AutoAddPolicy)\(",
    "network": r"(?:requests|httpx)\.(?:get|post|put|delete|head|request)\("
    r"|(?:urlopen|urlretrieve|fetch|redirect)\(",
    "markup": r"(?:render_template_string|Template|Markup|mark_safe|from_string|make_response)\("
    r"|autoescape=False|innerHTML\b",
    "permissions": r"(?:mktemp|tmpnam|tempnam|chmod|umask)\(|debug=True",
    "raw_memory": r"(?:strcpy|strcat|v?sprintf|gets|s?scanf|memcpy|alloca)\(",
}
RISKY_CALLS = tuple(_CALLS)
_PATTERNS = [re.compile(rf"\b(?:{pattern})") for pattern in _CALLS.values()]
_ANY = re.compile("|".join(pattern.pattern for pattern in _PATTERNS))

# An unclosed string or comment runs to its line's or the text's end, so nothing is read twice.
_QUOTED = r""""(?>\\.|[^"\\\n])*+"?|'(?>\\.|[^'\\\n])*+'?"""
_TRIPLE = r"""(?P<mark>\"{3}|'{3})(?>\\.|(?!(?P=mark)).)*+(?:(?P=mark))?"""
_SLASHES = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_PYTHON = re.compile(
    r"""(?=[#"'fFrR])"""  # Passes over most characters at once.
    rf"(?:#[^\n]*|(?P<format>\b(?i:fr?|rf))?(?P<text>{_TRIPLE}|{_QUOTED}))",
    re.S,
)
_PREFIXED = re.compile(rf"(?:\b[rRuU])?(?P<text>{_TRIPLE}|{_QUOTED})", re.S)
_PHP = re.compile(rf"#[^\n]*|{_SLASHES}|(?P<text>{_QUOTED})", re.S)
_C_LIKE = re.compile(rf"{_SLASHES}|(?P<text>{_QUOTED}|`[^`]*`?)", re.S)
_NEAR = 200
_FIELD = re.compile(r"\{([^{}]*)\}")


def count_risky_calls(blanked: str) -> tuple[int, ...]:
    """No pattern spans lines, and a run's samples share most of theirs."""
    lines = blanked.split("\n")
    counts = (_in_short_line(line) if len(line) < 200 else _in_line(line) for line in lines)
    return tuple(map(sum, zip((0,) * len(_CALLS), *filter(None, counts), strict=True)))


def _in_line(line: str) -> tuple[int, ...] | None:
    bare = re.sub(r" (?=[(.=])|(?<=[.=]) ", "", re.sub(r"[ \t]+", " ", line))
    return tuple(len(at.findall(bare)) for at in _PATTERNS) if _ANY.search(bare) else None


_in_short_line = lru_cache(maxsize=50_000)(_in_line)


def _emptied(match: re.Match[str]) -> str:
    if match.groupdict().get("format"):
        return f'""[{",".join(_FIELD.findall(match["text"]))}]'
    return '""' if match["text"] else " "


def _kept(match: re.Match[str]) -> str:
    return match[0] if match["text"] else " "


def _kept_unless_docstring(match: re.Match[str]) -> str:
    """A docstring is in triple quotes that open a line, and continues no call or list."""
    before = match.string[max(0, match.start() - _NEAR) : match.start()]
    code = before.rstrip()
    opens_line = not code or "\n" in before[len(code) :]
    is_docstring = match["mark"] and opens_line and not code.endswith((*"([,+\\",))
    return " " if is_docstring else _kept(match)


def uncomment_python(code: str) -> str:
    return _PREFIXED.sub(_kept_unless_docstring, _PYTHON.sub(_kept, code))


uncomment_php = partial(_PHP.sub, _kept)
uncomment_c_like = partial(_C_LIKE.sub, _kept)
blank_python = partial(_PYTHON.sub, _emptied)
blank_php = partial(_PHP.sub, _emptied)
blank_c_like = partial(_C_LIKE.sub, _emptied)
