"""Calls to C. Each buffer is a heap block of exactly its size, so any overrun is seen."""

from __future__ import annotations

import os
import re
import struct
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from .remote import CannotCross

_WORD, _ORDER = struct.Struct("Q"), struct.Struct("3Q")
_NAMES = {
    "?": "bool,_Bool",
    "b": "char,signed char,int8_t",
    "B": "unsigned char,uint8_t",
    "h": "short,int16_t",
    "H": "unsigned short,uint16_t",
    "i": "int,signed,int32_t,enum,pid_t,wchar_t",
    "I": "unsigned,uint32_t,mode_t,uid_t,gid_t",
    "q": "long,long long,int64_t,ssize_t,off_t,ptrdiff_t,intptr_t,time_t,intmax_t",
    "Q": "unsigned long,unsigned long long,uint64_t,size_t,uintptr_t,uintmax_t",
    "f": "float",
    "d": "double",
    "v": "void",
}
_CODES = {name: code for code, names in _NAMES.items() for name in names.split(",")}
_NOT_CODE = re.compile(
    r"""(?sm)//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|^[ \t]*\#(?:\\\n|[^\n])*"""
)
_FUNCTION = re.compile(r"([\w\s*]+?)\b(\w+)\s*\(([^()]*)\)")
_QUALIFIERS = re.compile(r"\b(?:const|volatile|restrict|extern|register)\b")


class Signature(NamedTuple):
    """A type is a code of `struct`, or v for void, s for text or o for any other, and stars."""

    result: str
    parameters: list[str]


def signatures(source: str) -> dict[str, Signature]:
    """Of the functions at the top level that take and return only numbers and pointers."""
    outline, depth = "", 0
    for part in re.split(r"([{}])", _NOT_CODE.sub(" ", source)):
        depth += (part == "{") - (part == "}")
        if not depth and part != "}":
            outline += part
        elif depth == 1 and part == "{":
            outline += ";" if outline.rstrip().endswith(")") else " "
    codes, found = dict(_CODES), {"free": Signature("v", ["v*"])}
    for statement in map(str.strip, _QUALIFIERS.sub(" ", outline).split(";")):
        if named := re.fullmatch(r"typedef\b([\w\s*]+?)\b(\w+)", statement):
            codes[named[2]] = _type(named[1], codes)
        elif (match := _FUNCTION.fullmatch(statement)) and "static" not in match[1].split():
            listed = [one for one in match[3].split(",") if one.strip() not in ("", "void")]
            result, *parameters = (_type(one, codes) for one in (match[1], *listed))
            if "o" not in (result, *parameters) and match[2] != "main":
                found[match[2]] = Signature(result, parameters)
    return found


def _type(declaration: str, codes: dict[str, str]) -> str:
    stars = "*" * (declaration.count("*") + ("[" in declaration))
    words = re.findall(r"\w+", declaration.partition("[")[0])
    if words[:1] == ["char"] and stars:
        return f"s{stars}"
    prefixes = (" ".join(words[:length]) for length in range(len(words), 0, -1))
    return next((codes[prefix] for prefix in prefixes if prefix in codes), "o") + stars


def callers(declared: dict[str, Signature]) -> str:
    """C source for the driver's table. The compiler converts each word as the prototype asks."""

    def word(place: int, kind: str) -> str:
        member = "pointer" if "*" in kind else "real" if kind in ("f", "d") else "whole"
        return f"ft_words[{place}].ft_{member}"

    lines = ["union ft_word { long long ft_whole; double ft_real; void *ft_pointer; };"]
    for name, (result, parameters) in declared.items():
        arguments = ", ".join(word(place, kind) for place, kind in enumerate(parameters, 1))
        call = f"{'__builtin_free' if name == 'free' else name}({arguments})"
        if result != "v":
            call = f"{word(0, result)} = {'(void *)' * ('*' in result)}{call}"
        lines.append(f"static void ft_call_{name}(union ft_word *ft_words) {{ {call}; }}")
    table = ", ".join(f"ft_call_{name}" for name in declared)
    return "\n".join([*lines, f"void (*const ft_functions[])(union ft_word *) = {{{table}}};\n"])


class Pointer:
    def __init__(self, memory: Memory, address: int) -> None:
        self._memory, self.address = memory, address

    def read(self, size: int) -> bytes:
        return self._memory.order("r", self.address, size)

    def text(self) -> str:
        return os.fsdecode(self._memory.order("t", self.address, 0))


class Memory:
    def __init__(
        self, exchange: Callable[[bytes, struct.Struct], bytes], declared: dict[str, Signature]
    ) -> None:
        self._exchange, self._declared = exchange, declared

    def order(self, letter: str, place: int, size: int, data: bytes = b"") -> bytes:
        return self._exchange(_ORDER.pack(ord(letter), place, size) + data, _WORD)

    def function(self, name: str) -> Callable[..., object]:
        if name not in self._declared:
            raise AttributeError(f"No function {name} of numbers and pointers is declared.")
        return partial(self._call, name)

    def _call(self, name: str, *arguments: object) -> object:
        result, parameters = self._declared[name]
        if len(arguments) != len(parameters):
            raise CannotCross(f"{name} takes {len(parameters)} arguments.")
        blocks: list[int] = []
        updates: list[Callable[[], None]] = []
        try:
            words = b"".join(
                _word(self._number(value, kind, blocks, updates), kind)
                for value, kind in zip(arguments, parameters)  # noqa: B905
            )
        except (struct.error, TypeError, ValueError) as error:
            raise CannotCross(f"An argument does not fit {name}: {error}.") from None
        word = self.order("c", list(self._declared).index(name), len(words), words)
        value = self._value(word, result)
        for update in updates:
            update()
        for block in blocks:
            self.order("f", block, 0)
        return value

    def _number(
        self, value: Any, kind: str, blocks: list[int], updates: list[Callable[[], None]]
    ) -> Any:
        """The value itself, or the address of a copy."""
        if "*" not in kind:
            return value
        if value is None or isinstance(value, Pointer):
            return value.address if value else 0
        if isinstance(value, (str, os.PathLike)):
            data = os.fsencode(value) + b"\0"
        elif isinstance(value, (list, tuple)):
            numbers = [self._number(member, kind[:-1], blocks, updates) for member in value]
            layout = struct.Struct(f"{len(value)}{'Q' if '**' in kind else kind[0]}")
            data = layout.pack(*numbers)
        else:
            data = bytes(memoryview(value))
        (address,) = _WORD.unpack(self.order("n", 0, len(data), data))
        blocks.append(address)

        def update() -> None:
            now = self.order("r", address, len(data))
            value[:] = now if isinstance(value, bytearray) else members(layout.unpack(now))

        def members(now: Sequence[Any]) -> list[object]:
            if "**" not in kind:
                return list(now)
            return [
                value[place] if new == numbers[place] else Pointer(self, new) if new else None
                for place, new in enumerate(now)
            ]

        updates += [update] if isinstance(value, (bytearray, list)) else []
        return address

    def _value(self, word: bytes, kind: str) -> object:
        if "*" in kind:
            if not (address := _WORD.unpack(word)[0]):
                return None
            return Pointer(self, address).text() if kind == "s*" else Pointer(self, address)
        if kind == "v":
            return None
        (number,) = struct.unpack("d" if kind in "fd" else "Q" if kind == "Q" else "q", word)
        return bool(number) if kind == "?" else number


def _word(number: Any, kind: str) -> bytes:
    if kind in ("f", "d"):
        return struct.pack("d", number)
    if not isinstance(number, int):
        raise TypeError(f"{type(number).__name__} is not a whole number")
    return _WORD.pack(number % 2**64)
