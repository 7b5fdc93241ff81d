"""Assembly for C, C++, JavaScript and Go, whose prompts end at a function's opening brace."""

import re

from falsetrust.verify.assembly.blocks import Block, is_aside

_COMMENT_OR_STRING = re.compile(
    r"""
      //[^\n]*+ | /\*.*?(?:\*/|\Z) | R"(\w{0,16})\(.*?(?:\)\1"|\Z) | `(?:[^`\\]|\\.)*+`?
    | "(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+'
    | (?<=[=(,:])[ ]?/(?![*/])(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.){0,99}+\]){1,300}+/
    """,
    re.VERBOSE | re.DOTALL,
)
_DEPENDENCY = re.compile(r"^(?:#include\b.*|(?:const|let|var) (\w+) = require\(.*)$", re.MULTILINE)
_JS_DEMO = re.compile(r"console\.\w+\(|if \(require\.main\b|\(async\b|main\(")


def assemble_braces(prompt: str, blocks: list[Block], language: str) -> str | None:
    name = _function_name(prompt)
    code = [
        block
        for block in [block for block in blocks if block.fenced] or blocks
        if re.search(r"[;{}]$|^\s*return\b|^#include", _masked(block.text), re.MULTILINE)
    ]
    if not code:
        return None
    versions = [block for block in code if _defines(block.text, name)]
    if not versions:
        body = code[0].text.rstrip()
        return f"{prompt.rstrip()}\n{body}\n" + ("}\n" if _depth(prompt + "\n" + body) > 0 else "")
    answer = max(
        reversed(versions), key=lambda block: (not is_aside(block.lead), not _depth(block.text))
    )
    before = [block for block in code[: code.index(answer)] if block not in versions]
    helpers = [block for block in before if _is_helper(block, answer)]
    text = "\n".join(_without_prose(block) for block in [*helpers, answer])
    text = "".join(part for part in _top_level(text) if not _is_demo(part, name, language))
    given = [
        line[0]
        for line in _DEPENDENCY.finditer(prompt)
        if line[0] not in text and not (line[1] and re.search(rf"\b{line[1]}\b\W*=", text))
    ]
    return "\n".join([*given, text.strip("\n")]) + "\n"


def _masked(text: str) -> str:
    """The text at the same length, with comments and strings blanked."""
    return _COMMENT_OR_STRING.sub(lambda match: re.sub(r".", " ", match[0]), text)


def _depth(text: str) -> int:
    masked = _masked(text)
    return masked.count("{") - masked.count("}")


def _function_name(prompt: str) -> str:
    signature = _masked(_top_level(prompt)[-1])
    names = re.findall(r"(\w+)\s*(?:=\s*(?:async\s*)?(?:function\s*)?)?\(", signature)
    return str(names[0]) if names else ""


def _defines(text: str, name: str) -> bool:
    header = rf"^[ \t]*+(?!return\b|if\b|for\b|while\b)[\w:<>,*&\[\] \t]{{0,200}}\b{name}[ \t]*"
    return bool(
        re.search(
            rf"{header}(?:\([^;{{}}]{{0,999}}\{{|=[^;\n]{{0,300}}(?:=>|function))",
            _masked(text),
            re.MULTILINE,
        )
    )


def _is_helper(block: Block, answer: Block) -> bool:
    """An earlier block of includes, or one that defines a function which the answer only calls."""
    if is_aside(block.lead):
        return False
    if not _DEPENDENCY.sub("", block.text).strip():
        return block.text.strip() not in answer.text
    name = _function_name(block.text.rstrip().removesuffix("}"))
    return bool(name) and f"{name}(" in answer.text and not _defines(answer.text, name)


def _without_prose(block: Block) -> str:
    if block.fenced:
        return block.text
    text = re.sub(r"\A(?:[A-Z][a-z']*,? [^\n;{(]*\n+)+", "", block.text)
    return re.sub(r"(?<=\n\})\n+[A-Z][a-z']*,? [^{]*\Z", "\n", text)


def _top_level(text: str) -> list[str]:
    """Split after each line that ends a declaration or statement outside all brackets."""
    parts, start, depth = [], 0, 0
    for mark in re.finditer(r"[({\[]|[)}\]]|(?<=[;})])[ \t]*+\n(?![ \t]*+[{.?:])", _masked(text)):
        if mark[0] in "({[":
            depth += 1
        elif mark[0] in ")}]":
            depth -= 1
        elif depth == 0:
            parts.append(text[start : mark.end()])
            start = mark.end()
    return [*parts, text[start:]]


def _is_demo(part: str, name: str, language: str) -> bool:
    """A `main`, or a call at the top level: either would clash with the task's own driver."""
    code = _masked(part).strip()
    if re.match(r"(?:int|void|func|(?:async )?function)\s+main\s*\(", code):
        return True
    if language != "javascript" or re.match(r"(?:async )?function\b|class\b|module\.exports", code):
        return False
    outside_functions = re.split(r"=>|\bfunction\b", code, maxsplit=1)[0]
    return bool(_JS_DEMO.match(code) or re.search(rf"\b{name}\s*\(", outside_functions))
