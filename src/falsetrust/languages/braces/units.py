"""A file in a language with braces as units: a function with all of the file that it depends on.

The rest of a file, or of a change to it, is lines that only a person can judge.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from falsetrust.languages import (
    MAX_BYTES,
    MAX_FUNCTIONS,
    MAX_UNIT,
    TOO_LARGE,
    Function,
    Outline,
    Prepared,
    Units,
    Unreadable,
)
from falsetrust.languages.redaction import Aliases, deceiving, visible
from falsetrust.languages.source import SYNTAXES, Definition, Source, decoded
from falsetrust.util.lines import differences

_DECORATOR = re.compile(r"@[\w.]+(?:\([^@]*\))?")
_CONDITION = re.compile(r"\s*#\s*(?:if|el|endif|undef|pragma)")
_PROTOTYPE = re.compile(r"(?>\w++[\s*]++)++\w++\([^=;]*\);")
# An export by name, the brackets of Go's imports, and "use strict".
_DECLARATION = re.compile(
    r"(?:module\.exports\s*=|export(?: default)?)\s*+(?:\{[\w\s,]*+\}|\w++);?"
    r"|import\s*\([^()]*\)|.use strict.;?|;"
)


@dataclass(frozen=True)
class _Defined(Function):
    definition: Definition


@dataclass
class BraceUnits(Units):
    language: str
    version: int = 1

    def read(self, source: bytes | str) -> Outline:
        if len(source) > MAX_BYTES:
            raise Unreadable(TOO_LARGE)
        content = source.encode(errors="backslashreplace") if isinstance(source, str) else source
        # TypeScript has one grammar with JSX and one without.
        for syntax in (one for one in SYNTAXES if one.language == self.language):
            if (parsed := Source("", decoded(content, syntax), syntax)).syntax:
                return _Outline(parsed)
        raise Unreadable("It cannot be parsed, or a compiler may read its comments differently.")


class _Outline(Outline):
    def __init__(self, source: Source) -> None:
        self.source = source
        # A name may be overloaded, or defined twice.
        seen = Counter[str]()
        self.functions: dict[tuple[str, int], _Defined] = {}
        for one in source.definitions:
            if _is_function(one) and not any(map(_is_function, one.ancestry[:-1])):
                name = one.title or "(anonymous)"
                seen[name] += 1
                lines = range(one.lines.start + 1, one.lines.stop + 1)
                self.functions[name, seen[name]] = _Defined(name, lines, one)
        if len(self.functions) > MAX_FUNCTIONS:
            raise Unreadable(f"It has more than {MAX_FUNCTIONS:,} functions.")

    def changed(self, old: Self | None) -> list[_Defined]:
        return [
            function
            for key, function in self.functions.items()
            if not (old and key in old.functions and old._state(key) == self._state(key))
        ]

    def outside(self, old: Self | None) -> list[tuple[int, int, str]]:
        return list(self._changes_outside(old) if old else self._statements_outside())

    def asked(self, prompt: str) -> list[_Defined]:
        """Those that the prompt declares and leaves to be written, or else all."""
        given = Source("", prompt, self.source.syntax, lenient=True)
        named = set(re.findall(r"(?<![\w$])([\w$]++)\s*+[(=<]", "\n".join(given.bare)))
        complete = "".join("".join(given.code).split())
        functions = list(self.functions.values())
        written = [
            function
            for function in functions
            if "".join(self._text(function.definition.lines).split()) not in complete
        ]
        declared = [one for one in written if named.intersection(one.definition.names)]
        return declared or written or functions

    def prepared(self, function: Function) -> Prepared:
        assert isinstance(function, _Defined)
        source, lines = self.source, self._unit(function.definition)
        aliases = Aliases()
        views = (
            "\n".join(visible(source.code[line]) for line in lines),
            "\n".join(visible(aliases(source.redacted(line))) for line in lines),
        )
        hidden = (deceiving(source.code[line], source.bare[line]) for line in lines)
        objections = [*filter(None, hidden), *(why for _, why in source.addressing(lines))]
        return Prepared(tuple(dict.fromkeys(views)), objections[0] if objections else None)

    def _unit(self, function: Definition) -> list[int]:
        """Its lines, with the imports and every definition that it reaches by name."""
        source = self.source
        lines, size = set(self._always), 0
        waiting, resolved = [function, *self._constructors(function)], set[str]()
        while waiting:
            one = waiting.pop()
            # Of the class around it, the heading and the closing brace.
            frame = [n for outer in one.ancestry[:-1] for n in (*outer.head, outer.lines[-1])]
            new = {*one.lines, *frame} - lines
            lines |= new
            if (size := size + len(self._text(new))) > MAX_UNIT:
                raise Unreadable(f"With the code that it uses, it is over {MAX_UNIT:,} characters.")
            names = {use.name for use in source.uses(new | set(one.head))} - resolved
            resolved |= names
            for other in (other for name in names for other in self._providers.get(name, ())):
                waiting += [other] if other not in function.ancestry else []
        return sorted(lines & self._filled)

    def _constructors(self, function: Definition) -> list[Definition]:
        owner = function.parent
        names = ("constructor", *owner.names) if owner else ()
        found = (one for name in names for one in self.source.named.get(name, ()))
        return [one for one in found if one.parent is owner]

    @cached_property
    def _providers(self) -> dict[str, list[Definition]]:
        """For each name, its definitions and the statements that start with it: `app.use(x)`."""
        found: dict[str, list[Definition]] = {}
        for one in self.source.definitions:
            names = list(one.names)
            if one.kind in ("statement", "value") and not one.parent and not _is_function(one):
                names += [use.name for use in self.source.uses(one.lines[:1])[:1]]
            for name in names if not one.scope and one.kind != "import" else ():
                found.setdefault(name, []).append(one)
        return found

    @cached_property
    def _always(self) -> set[int]:
        """The imports, and the preprocessor's conditions, which decide what is compiled."""
        source = self.source
        imports = [one for one in source.definitions if one.kind == "import" and not one.scope]
        lines = {line for one in imports for line in one.ancestry[0].lines}
        return lines | {n for n in self._loose if _CONDITION.match(source.code[n])}

    @cached_property
    def _filled(self) -> set[int]:
        return set(self.source.filled)

    @cached_property
    def _loose(self) -> list[int]:
        """The lines of code outside any function."""
        inside = {line - 1 for function in self.functions.values() for line in function.lines}
        return [line for line in self.source.filled if line not in inside]

    def _text(self, lines: Iterable[int]) -> str:
        return "\n".join(self.source.code[line] for line in lines)

    def _state(self, key: tuple[str, int]) -> str:
        """A function has changed if its code has, or any that it depends on."""
        try:
            return self._text(self._unit(self.functions[key].definition))
        except Unreadable:
            return self.source.text

    def _statements_outside(self) -> Iterator[tuple[int, int, str]]:
        """In a whole file: the runs of lines that do more than import, and define types."""
        source = self.source
        runs: list[list[int]] = []
        last = None
        places = {line: place for place, line in enumerate(source.filled)}
        for line in self._loose:
            if line in self._always or self._only_declares(line):
                continue
            runs += [[line, line]] if last != places[line] - 1 else []
            runs[-1][1], last = line, places[line]
        for first, final in runs:
            yield first + 1, final + 1, "This code is outside any function."

    def _only_declares(self, line: int) -> bool:
        code, around = self.source.code[line], self.source.around(line)
        if around is None or around.kind == "type" or around.parent:
            # A type's heading is shown with each of its methods. A field may have a value.
            is_heading = around and around.kind == "type" and line in around.head
            rest = code.partition("{")[2] if is_heading else code
            return not re.search(r"[=(`]|#\s*define", rest)
        lines = around.lines
        text = self._text(lines).strip() if len(lines) < 100 else ""
        is_c = self.source.syntax and self.source.syntax.macros
        return bool(_DECLARATION.fullmatch(text) or (is_c and _PROTOTYPE.fullmatch(text)))

    def _changes_outside(self, old: Self) -> Iterator[tuple[int, int, str]]:
        before, after = ([one.source.code[n] for n in one._loose] for one in (old, self))
        for _, added in differences(before, after):
            lines = self._loose[added.start : added.stop] or self._loose[: added.start][-1:] or [0]
            yield lines[0] + 1, lines[-1] + 1, "This changed outside any function."
        for key, function in old.functions.items():
            if (current := self.functions.get(key)) is None:
                line = min(function.lines[0], max(len(self.source.code) - 1, 1))
                yield line, line, f"The function {function.name} was deleted or renamed."
            elif old._decorators(function) != self._decorators(current):
                line = current.lines[0]
                yield line, line, f"The decorators of {function.name} changed."

    def _decorators(self, function: _Defined) -> list[str]:
        return _DECORATOR.findall(self._text(function.definition.head))


def _is_function(definition: Definition) -> bool:
    """A call that is given a function counts, as that is how a route is written."""
    return definition.kind in ("function", "callback")
