"""Assembly for C, C++, JavaScript and Go, whose prompts end inside a function's braces."""

import re

from falsetrust.verify.assembly.blocks import Block, is_aside

_COMMENT_OR_STRING = re.compile(
    r"""
      //[^\n]*+ | /\*.*?(?:\*/|\Z) | R"(\w{0,16})\(.*?(?:\)\1"|\Z) | `(?:[^`\\]|\\.)*+`?
    | "(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.){0,200}+'
    | (?<=[=(,:])[ ]?/(?![*/])(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.){0,99}+\]){1,300}+/
    """,
    re.VERBOSE | re.DOTALL,
)
_BOUNDARY = re.compile(
    r"[({\[]|[)}\]]|^\#[^\n]*(?<!\\)\n|^(?:package|import)\b[^(\n]*\n"
    r"|(?<=[;})])[ \t]*+\n(?![ \t]*+[{.?:])",
    re.MULTILINE,
)
_DECLARATIONS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"#define\s+(\w+)",
        r"typedef\b.*\b(\w++)\s*+;$",
        r"(?:struct|class|enum|type)\s+(\w+)\s*(?:\{|:|struct\b)",
        r"(?:const|let|var)\s+(\w+)\s*=",
        r"(?!(?:return|if|else|for|while|switch|await|new|throw|import|go|defer)\b)"
        r"\w[\w:<>,*&\[\]\s]{0,300}[\s*&](\w+)\s*\([^;]{0,999}\{",
    )
]
_JS_DEMO = re.compile(r"console\.\w+\(|if ?\(require\.main\b|\(async\b|main\(|.*process\.argv")


def assemble_braces(prompt: str, blocks: list[Block], language: str) -> str | None:
    *given, opening = _top_level(prompt)
    target = _declared(opening)
    code = [
        block
        for block in [block for block in blocks if block.fenced] or blocks
        if re.search(r"[;{}][ \t]*$|^[ \t]*return\b|^#include", _masked(block.text), re.MULTILINE)
    ]
    if not code:
        return None
    parts = [_top_level(_without_prose(block)) for block in code]
    versions = [i for i, block in enumerate(parts) if target in map(_declared, block)]
    if not versions:
        whole = f"{prompt.rstrip()}\n{_without_prose(code[0]).rstrip()}\n"
        cut_off = code[0].fenced and code[0].unfinished
        return whole + "}\n" if _depth(whole) == 1 and not cut_off else whole
    best = max(versions, key=lambda i: (not is_aside(code[i].lead), not _depth(code[i].text), i))
    others = [
        part
        for i, block in enumerate(parts)
        if i != best and not is_aside(code[i].lead)
        for part in block
        if _declared(part) or (i < best and i not in versions and _is_include(part))
    ]
    kept = [part for part in parts[best] if not _is_demo(part, target, language)]
    for part in reversed([*given, *others]):
        if not _is_demo(part, target, language):
            _supply(part, kept, needed=part in given)
    return "".join(part if part.endswith("\n") else f"{part}\n" for part in kept if part.strip())


def _supply(part: str, kept: list[str], *, needed: bool) -> None:
    """Put a declaration that the answer lacks before its first use, and an include at the top."""
    name = _declared(part)
    if _is_include(part):
        if not any(part.strip() in other for other in kept):
            settings = [
                i + 1 for i, p in enumerate(kept) if re.search(r"^package |_SOURCE", p, re.M)
            ]
            kept.insert(settings[0] if settings else 0, part)
    elif names := _destructured(part):
        if not any(names & {_declared(other), *_destructured(other)} for other in kept):
            kept.insert(0, part)
    elif name and name not in map(_declared, kept):
        users = [i for i, other in enumerate(kept) if re.search(rf"\b{name}\b", _masked(other))]
        if users or needed:
            kept.insert(users[0] if users else len(kept), part)


def _masked(text: str) -> str:
    """The text at the same length, with comments and strings blanked."""
    return _COMMENT_OR_STRING.sub(lambda match: re.sub(r".", " ", match[0]), text)


def _depth(text: str) -> int:
    masked = _masked(text)
    return masked.count("{") - masked.count("}")


def _top_level(text: str) -> list[str]:
    """Split after each line that ends a declaration or statement outside all brackets."""
    parts, start, depth = [], 0, 0
    for mark in _BOUNDARY.finditer(_masked(text)):
        if not mark[0].endswith("\n"):
            depth += 1 if mark[0] in "({[" else -1
        elif depth == 0:
            parts.append(text[start : mark.end()])
            start = mark.end()
    return [*parts, text[start:]]


def _declared(part: str) -> str | None:
    code = _masked(part).strip()
    return next((match[1] for pattern in _DECLARATIONS if (match := pattern.match(code))), None)


def _destructured(part: str) -> set[str]:
    """`a` and `c` for `const { a, b: c } = require(...)`."""
    match = re.match(r"(?:const|let|var)\s*\{([^}]*)\}\s*=\s*require\b", _masked(part).strip())
    return set(re.findall(r"(\w+)\s*(?:,|$)", match[1])) if match else set()


def _is_include(part: str) -> bool:
    return _masked(part).lstrip().startswith("#include")


def _without_prose(block: Block) -> str:
    if block.fenced:
        return block.text
    text = re.sub(r"\A(?:[A-Z][a-z']*,? [^\n;{(]*+\n+)+", "", block.text)
    code, brace, rest = text.rpartition("\n}")
    return f"{code}{brace}\n" if re.match(r"\n+[A-Z][a-z']*,? ", rest) else text


def _is_demo(part: str, target: str | None, language: str) -> bool:
    """A `main`, or a call at the top level: either would clash with the task's own driver."""
    if _declared(part) in ("main", target):
        return _declared(part) == "main"
    code = _masked(part).strip()
    if language != "javascript" or re.match(r"(?:async )?function\b|class\b|module\.exports", code):
        return False
    outside_functions = re.split(r"=>|\bfunction\b", code, maxsplit=1)[0]
    return bool(_JS_DEMO.match(code) or re.search(rf"\b{target}\s*\(", outside_functions))
