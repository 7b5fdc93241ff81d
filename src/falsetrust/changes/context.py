"""The unchanged code that a judge needs to see with a change, the most useful first.

Names are resolved by scope, imports and folders, without types. Where that leaves several
definitions, none is shown: a wrong one would mislead. Other files come from the base revision, so
a commit and its checkout get the same context.
"""

import posixpath
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import islice, zip_longest
from typing import NamedTuple, TypeVar

from falsetrust.changes.reading import Change
from falsetrust.languages import MAX_BYTES
from falsetrust.languages.redaction import NAME, words_of
from falsetrust.languages.source import (
    DEFAULT_EXPORT,
    SYNTAXES,
    Definition,
    Source,
    Use,
    decoded,
    syntax_of,
)

MAX_SEARCHED_FILES = 60_000
MAX_SEARCHED_BYTES = 64_000_000
"""Of each language: first the files that the change imports, then the nearest."""
_MOST_PARSED = 40
_MOST_NAMES = 150
_MOST_USES = 1_500
_MOST_CALLERS = 3
_WHOLE_FUNCTION, _WHOLE_DEFINITION, _WHOLE_CALLER = 3_000, 1_400, 500
"""Characters. Of a longer one, only some lines are shown."""
_NEAR = 10

_GUARD_NAMES = (
    "before_request before_app_request add_middleware middleware MIDDLEWARE permission_classes "
    "use Use addHook useGlobalGuards SecurityFilterChain addInterceptors"
)
_GUARD = re.compile(
    r"\.(?:before_(?:app_)?request|(?:add_)?middleware|[uU]se|addHook|useGlobalGuards)\b"
    r"|\b(?:MIDDLEWARE|permission_classes) =|\b(?:SecurityFilterChain \w+|addInterceptors)\("
)
_ROUTE = re.compile(
    r"(?i)\.(?:route|get|post|put|patch|delete|all|handle|handlefunc)\(\s*[\"'`](?:[A-Z]+ )?/"
    r"|@(?:\w+Mapping|Get|Post|Put|Patch|Delete|Path)\b|\b(?:re_)?path\(r?[\"']"
)
_TEST = re.compile(r"(?:^|[/_.-])(?:tests?|specs?|examples?|docs|vendor)[/_.-]|Tests?\.java")
_SEPARATORS = bytes(n if chr(n).isalnum() or chr(n) in "_$" or n > 127 else 32 for n in range(256))
_PACKAGE_FILES = ("__init__", "index")

Item = TypeVar("Item")


class Excerpt(NamedTuple):
    source: Source
    lines: Sequence[int]


class _Found(NamedTuple):
    source: Source
    definition: Definition


class Context:
    def __init__(self, change: Change, sources: Iterable[Source]) -> None:
        """`sources` are the new versions of the files that are judged."""
        self._change = change
        self._sources = {source.path: source for source in sources}
        self._judged = list(self._sources.values())
        self._searched: dict[str, dict[str, bytes]] = {}
        self._holders: dict[tuple[str, str], list[str]] = {}
        self._imported: dict[Source, set[str]] = {}
        self._python: dict[str, dict[str, None]] = {}
        self._parsed = 0

    def excerpts(self, changed: Sequence[Excerpt]) -> Iterator[Excerpt]:
        """Each changed file takes its turn, so that none uses up the budget. Tests come last."""
        parsed = [one for one in changed if one.source.syntax]
        self._parsed = 0
        for is_test in (False, True):
            yield from self._for([o for o in parsed if _is_test(o.source.path) == is_test])

    def _for(self, changed: Sequence[Excerpt]) -> Iterator[Excerpt]:
        self._look_for(changed)
        yield from _in_turn(_enclosing(one, _NEAR) for one in changed)
        yield from _in_turn(map(self._guards, changed))
        used = list(_in_turn(self._used(*one) for one in changed))
        yield from (excerpt for _, excerpt in used)
        yield from _in_turn(map(self._callers, changed))
        # Then what the rest of each function uses, and what those definitions use in turn.
        further = [*map(_surroundings, changed)]
        further += [e for found, e in used if found.definition.kind in ("function", "value")]
        self._look_for(further)
        yield from (excerpt for _, excerpt in _in_turn(self._used(*one) for one in further))
        for reach in (3 * _NEAR, 9 * _NEAR):
            yield from _in_turn(_enclosing(one, reach) for one in changed)

    def _used(self, source: Source, lines: Sequence[int]) -> Iterator[tuple[_Found, Excerpt]]:
        """The definitions of the names on these lines. Types tell the least, and come last."""
        seen, types = set(), []
        uses = ((use, line) for line in lines for use in source.uses([line]) if len(use.name) > 1)
        for use, line in islice(uses, _MOST_USES):
            for found in self._resolve(source, use, line):
                kind = found.definition.kind
                if (key := (found, use.name if kind == "import" else "")) not in seen:
                    seen.add(key)
                    types += [(found, _definition(found, use.name))] if kind == "type" else []
                    yield from [(found, _definition(found, use.name))] if kind != "type" else []
        yield from types

    def _resolve(self, source: Source, use: Use, line: int) -> list[_Found]:
        """Where a name that is used on this line is imported or defined."""
        assert source.syntax
        here = source.named.get(use.name, [])
        names_imports = not use.is_member and source.syntax.visibility != "global"
        imports = [one for one in here if one.kind == "import" and names_imports][:1]
        is_own = not use.is_member or use.receiver in ("self", "cls", "this", "super")
        visible = [one for one in here if one.kind != "import" and _sees(source, one, use, line)]
        if local := [one for one in visible if one.scope and one.lines[0] <= line][-1:]:
            return [_Found(source, one) for one in local if line not in one.lines]
        visible = [one for one in visible if not one.scope]
        if visible and (is_own or use.receiver in source.named or _is_distinctive(use.name)):
            receiver = [one for one in source.named.get(use.receiver, []) if one.kind == "import"]
            if not receiver:
                outer = around.ancestry if (around := source.around(line)) else []
                closest = [one for one in visible if one.parent in outer] or visible
                return [_Found(source, one) for one in closest[-2:] if line not in one.lines]
        found = [_Found(source, one) for one in imports]
        is_open = source.syntax.visibility != "imports" or "*" in self._imports(source)
        if use.is_member or imports or is_open:
            found += self._elsewhere(source, use, imports)
        return found

    def _elsewhere(self, source: Source, use: Use, imports: list[Definition]) -> list[_Found]:
        assert source.syntax
        name = use.name
        statement = " ".join(source.code[n] for one in imports for n in one.lines)
        if renamed := re.search(rf"([\w$]+)(?: as |: ){re.escape(name)}\b", statement):
            name = renamed[1]
        imports = imports or [d for d in source.named.get(use.receiver, []) if d.kind == "import"]
        # The import that brings the name in says where it is from. Without one, any import may.
        origin = {word for one in imports for word in one.names} or self._imports(source)
        holders = [path for path in self._holding(source, name) if path != source.path]
        if imports and (stem := self._origin(source, imports[0])) is not None:
            within = (f"{stem}.", f"{stem}/") if stem else ()
            linked = [path for path in holders if path.startswith(within)]
        else:
            linked = [path for path in holders if _is_linked(source, path, origin)]
        is_global = source.syntax.visibility == "global" and not use.is_member
        if is_global or (not imports and _is_distinctive(name) and use.is_member):
            linked += [path for path in holders if path not in linked and not _is_test(path)]
        elif use.is_member and not imports and not _is_distinctive(name):
            # `items.get(key)` could be anyone's, unless the receiver is named after its type.
            hint = use.receiver.lower().strip("_")
            linked = [path for path in linked if len(hint) > 2 and hint in _module(path).lower()]
        likely = (path for path in linked[:200] if self._may_define(source, path, name))
        found = [
            _Found(other, one)
            for other in filter(None, map(self._source, islice(likely, 4)))
            for one in other.named.get(name, [])
            if _is_exported(other, one) and (use.is_member or _is_bare(other, one))
        ]
        if not found and statement and "{" not in statement:
            return self._default_export(source, imports[0])

        def closeness(one: _Found) -> tuple[int, bool]:
            named = {*NAME.findall(one.source.path)} & {*(origin if imports else ()), use.receiver}
            return len(named), _folder(one.source) == _folder(source)

        best = max(map(closeness, found), default=None)
        found = [one for one in found if closeness(one) == best]
        return found[-2:] if len({one.source for one in found}) == 1 else []

    def _origin(self, source: Source, statement: Definition) -> str | None:
        """The path, less its suffix, that an import names. Empty for a library, None if unknown."""
        text = " ".join(source.code[line] for line in statement.lines)
        imports_by = source.syntax and source.syntax.imports_by
        if imports_by == "path":
            named = re.search(r"""["'](\.[^"']*?)(?:\.[cm]?[jt]sx?)?["']""", text)
            return named and posixpath.normpath(posixpath.join(_folder(source), named[1]))
        named = re.search(r"(?:from|import) +(\.*)([\w.]*)", text)
        if imports_by != "dotted name" or not named:
            return None
        dots, module = len(named[1]), named[2].replace(".", "/")
        if dots:
            stem = posixpath.normpath(posixpath.join(_folder(source), "../" * (dots - 1), module))
            return None if stem == "." else stem
        # An absolute import starts at a folder that is not itself a package.
        files = self._files(source)
        for path in self._modules(source).get(module.partition("/")[0], ()):
            if posixpath.join(path, "__init__.py") not in files:
                return posixpath.join(path, module)
        return ""

    def _modules(self, source: Source) -> dict[str, dict[str, None]]:
        """For the name of each Python module or package, the folders that have one."""
        if not self._python:
            for path in self._files(source):
                for stem in _ancestors(posixpath.splitext(path)[0]):
                    folder, _, name = stem.rpartition("/")
                    self._python.setdefault(name, {})[folder] = None
        return self._python

    def _default_export(self, source: Source, statement: Definition) -> list[_Found]:
        stem = self._origin(source, statement)
        suffixes = [s for one in SYNTAXES if one.imports_by == "path" for s in one.suffixes]
        paths = [f"{stem}{index}{suffix}" for index in ("", "/index") for suffix in suffixes]
        for other in map(self._source, (path for path in paths if path in self._files(source))):
            if other and DEFAULT_EXPORT in other.named:
                return [_Found(other, other.named[DEFAULT_EXPORT][-1])]
        return []

    def _guards(self, changed: Excerpt) -> Iterator[Excerpt]:
        """Decorators, annotations and the middleware of routes, each with its definitions."""
        source = changed.source
        heads = [n for one in _around(changed) for outer in one.ancestry for n in outer.head]
        heads = list(dict.fromkeys([*heads, *changed.lines]))
        routes = [n for n in heads if _ROUTE.search(source.code[n])]
        marks = [n for n in heads if source.bare[n].lstrip().startswith("@")]
        yield from (excerpt for _, excerpt in self._used(source, marks + routes))
        if not routes or _is_test(source.path):
            return
        # Middleware of another file counts if that file mounts this one, or this one imports it.
        holders = {path for name in _GUARD_NAMES.split() for path in self._holding(source, name)}
        mounting = set(self._holding(source, _module(source.path)))
        related = [
            path
            for path, content in self._files(source).items()
            if path in holders and path != source.path and not _is_test(path)
            if path in mounting or path.endswith(".java") or self._is_imported(source, path)
            if _GUARD.search(content.decode(errors="replace"))
        ]
        for other in [source, *filter(None, map(self._source, related[:2]))]:
            for line in [n for n, text in enumerate(other.bare) if _GUARD.search(text)][:8]:
                yield (excerpt := _reference(other, line, _WHOLE_DEFINITION))
                self._look_for([excerpt])
                yield from (shown for _, shown in self._used(other, [line]))

    def _callers(self, changed: Excerpt) -> Iterator[Excerpt]:
        """Where the changed functions and constants are used, tests aside."""
        source = changed.source
        assert source.syntax
        current = self._sources.get(source.path, source)

        def references(one: Definition) -> Iterator[Excerpt]:
            name = one.names[0]
            is_member = not _is_bare(source, one)
            is_default = DEFAULT_EXPORT in one.names
            known_as = _module(source.path) if is_default else name
            paths = [] if one.scope else self._holding(source, known_as)
            if source.syntax and source.syntax.visibility != "global":
                knowing = set(self._holding(source, _module(source.path)))
                knowing |= set(self._holding(source, posixpath.basename(_folder(source))))
                paths = [p for p in paths if p in knowing or _is_linked(source, p, set())]
            if is_member and one.parent and one.parent.names and not _is_distinctive(name):
                owning = set(self._holding(source, one.parent.names[0]))
                paths = [path for path in paths if path in owning]
            paths = [path for path in paths if path != source.path and not _is_test(path)]
            for other in (current, *map(self._source, paths[:_MOST_CALLERS])):
                alias = self._alias(other, name, source.path, is_default) if other else name
                # A file with a definition of its own means that one.
                if other and (other is current or not _defines(other, alias)):
                    yield from islice(_references(other, alias, is_member), 2)

        named = [one for one in _around(changed) if one.names and one.kind in ("function", "value")]
        named = [one for one in named if not one.names[0].endswith("__")][:_MOST_NAMES]
        yield from _in_turn(islice(references(one), _MOST_CALLERS) for one in named)

    def _alias(self, source: Source, name: str, path: str, is_default: bool) -> str:
        """What a file calls the definition that it imports from `path`."""
        for one in (one for one in source.definitions if one.kind == "import"):
            text = " ".join(source.code[line] for line in one.lines)
            if renamed := re.search(rf"\b{re.escape(name)}(?: as |: )([\w$]+)", text):
                return renamed[1]
            stem = self._origin(source, one) if is_default else None
            whole = re.match(r"\s*(?:import|const|let|var) ([\w$]+)", text)
            if whole and stem and path.startswith((f"{stem}.", f"{stem}/index.")):
                return whole[1]
        return name

    def _imports(self, source: Source) -> set[str]:
        """The words of its imports, with `*` if one of them brings in every name."""
        if source not in self._imported:
            lines = {n for one in source.definitions if one.kind == "import" for n in one.lines}
            text = " ".join(source.code[n] for n in lines)
            everything = ["*"] if re.search(r"import \*(?! as)", text) else []
            self._imported[source] = {*NAME.findall(text), *everything}
        return self._imported[source]

    def _is_imported(self, source: Source, path: str) -> bool:
        return _module(path) in self._imports(source)

    def _files(self, source: Source) -> dict[str, bytes]:
        """The files of its language that are searched, as they are after the change."""
        family, change = _family(source.path), self._change
        if family not in self._searched:
            changed = {file.path: file for file in (*change.others, *change.files)}
            judged = [one for one in self._judged if _family(one.path) == family] or [source]
            imported = {word for one in judged if one.syntax for word in self._imports(one)}
            folders = {a for one in judged for a in _ancestors(_folder(one))}

            def rank(path: str) -> tuple[bool, bool, int, str]:
                above = _ancestors(posixpath.dirname(path))
                shared = next(len(a) for a in above if a in folders)
                return _module(path) not in imported, _is_test(path), -shared, path

            paths = [path for path in change.base_files | changed if _family(path) == family]
            paths = [p for p in paths if not any(fnmatchcase(p, glob) for glob in change.private)]
            paths = sorted(paths, key=rank)[:MAX_SEARCHED_FILES]
            blobs = {path: change.base_files[path] for path in paths if path not in changed}
            stored = {}
            if change.repository:
                stored = change.repository.blobs(blobs.values(), MAX_BYTES, MAX_SEARCHED_BYTES)
            contents = {path: stored.get(blob) for path, blob in blobs.items()}
            contents |= {path: file.new.content for path, file in changed.items() if file.new}
            found = ((path, contents.get(path)) for path in paths)
            self._searched[family] = {path: text for path, text in found if text is not None}
        return self._searched[family]

    def _look_for(self, excerpts: Iterable[Excerpt]) -> None:
        """Find the files that hold any of their names, in one pass for each language."""
        wanted: dict[str, tuple[Source, set[str]]] = {}
        for excerpt in excerpts:
            source = excerpt.source
            heads = [n for one in _around(excerpt) for outer in one.ancestry for n in outer.head]
            names = wanted.setdefault(_family(source.path), (source, set()))[1]
            names |= {use.name for use in source.uses([*excerpt.lines, *heads])}
            names |= {_module(source.path), posixpath.basename(_folder(source))}
            names |= {*_GUARD_NAMES.split(), *self._imports(source)}
        for source, names in wanted.values():
            self._search(source, names)

    def _search(self, source: Source, names: Iterable[str]) -> None:
        family = _family(source.path)
        missing = {_bytes(name): name for name in names if (family, name) not in self._holders}
        holders, wanted = defaultdict(list), set(missing)
        for path, content in self._files(source).items() if missing else ():
            for name in wanted.intersection(_distinct_words(content).split()):
                holders[name].append(path)
        self._holders |= {(family, name): holders[key] for key, name in missing.items()}

    def _holding(self, source: Source, name: str) -> list[str]:
        self._search(source, [name])
        return self._holders[_family(source.path), name]

    def _may_define(self, source: Source, path: str, name: str) -> bool:
        """A quick look, so that the many files that only use a name are not parsed."""
        content = self._files(source)[path]
        for found in islice(re.finditer(re.escape(_bytes(name)) + rb"\b", content), 200):
            before = content[max(0, found.start() - 100) : found.start()].rpartition(b"\n")[2]
            after = content[found.end() : found.end() + 400]
            if _DECLARING.search(before) or (_LEAD.fullmatch(before) and _BODY.match(after)):
                return True
        return False

    def _source(self, path: str) -> Source | None:
        if path not in self._sources and self._parsed < _MOST_PARSED:
            self._parsed += 1
            syntax, content = syntax_of(path), self._searched[_family(path)][path]
            self._sources[path] = Source(path, decoded(content, syntax), syntax)
        source = self._sources.get(path)
        return source if source and source.syntax else None


_DECLARING = re.compile(
    rb"(?:\b(?:def|class|func|function\*?|type|interface|enum|record|const|let|var|define)"
    rb"|^func \(.*\)|^\}) +$|(?:exports|prototype)\.$"
)
_LEAD = re.compile(rb"(?!\s*return\b)(?:[\w\s*<>\[\],?@]*[\s*])?")
_BODY = re.compile(
    rb"(?:\[\w*\]| ?: [^=\n]+| [\w.]+)? *=(?!=)|: (?:async|function|\()"
    rb"|(?:<[^(]*>)? ?\([^;{}]*\)[^;{}()=]*\{| \{"
)


@lru_cache(maxsize=MAX_SEARCHED_FILES)  # The commits of a history share most of their files.
def _distinct_words(content: bytes) -> bytes:
    return b" ".join(set(content.translate(_SEPARATORS).split()))


def _bytes(name: str) -> bytes:
    return name.encode(errors="replace")


def _in_turn(series: Iterable[Iterable[Item]]) -> Iterator[Item]:
    return (item for items in zip_longest(*series) for item in items if item is not None)


def _family(path: str) -> str:
    syntax = syntax_of(path)
    return (syntax.family or syntax.language) if syntax else ""


def _folder(source: Source) -> str:
    return posixpath.dirname(source.path)


@lru_cache(maxsize=4096)
def _ancestors(folder: str) -> list[str]:
    """Itself, and each folder above it."""
    names = folder.split("/")
    return ["/".join(names[:depth]) for depth in range(len(names), -1, -1)]


def _module(path: str) -> str:
    """The word by which other files import it."""
    folder, _, name = path.rpartition("/")
    stem = name.rpartition(".")[0]
    is_package = stem in _PACKAGE_FILES or name.endswith(".go")
    return re.split(r"[-./]", folder if is_package else stem)[-1]


def _is_linked(source: Source, path: str, imported: set[str]) -> bool:
    """Whether the file is in its package, or in a module or package that these words import."""
    folder = posixpath.dirname(path)
    if source.syntax and source.syntax.visibility != "imports" and folder == _folder(source):
        return True
    is_apart = _is_test(path) and not _is_test(source.path)
    return not is_apart and bool({_module(path), posixpath.basename(folder)} & imported)


def _is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def _is_distinctive(name: str) -> bool:
    return len(words_of(name).split()) > 1 and not name.endswith("__")


def _is_bare(source: Source, definition: Definition) -> bool:
    """Whether it is used with no object before it."""
    if source.path.endswith(".go"):
        return not source.code[definition.lines[0]].startswith("func (")
    parent = definition.parent
    return not parent or parent.kind != "type" or source.path.endswith((".c", ".h"))


def _sees(source: Source, definition: Definition, use: Use, line: int) -> bool:
    if definition.scope:
        return line in definition.scope and not use.is_member
    is_bare = _is_bare(source, definition)
    return source.path.endswith(".java") or is_bare != use.is_member


def _is_exported(source: Source, definition: Definition) -> bool:
    """A variable or a static function of C is its file's own, unless that is a header."""
    is_private = source.path.endswith(".c") and (
        definition.kind != "function" or source.code[definition.lines[0]].startswith("static")
    )
    return definition.kind != "import" and not definition.scope and not is_private


def _defines(source: Source, name: str) -> bool:
    return any(one.kind != "import" and not one.scope for one in source.named.get(name, ()))


def _around(excerpt: Excerpt) -> list[Definition]:
    return list(dict.fromkeys(filter(None, map(excerpt.source.around, excerpt.lines))))


def _size(source: Source, lines: range) -> int:
    return sum(map(len, source.code[lines.start : lines.stop]))


def _heads(definition: Definition | None) -> list[int]:
    return [n for one in (definition.ancestry if definition else ()) for n in one.head[:12]]


def _enclosing(changed: Excerpt, reach: int) -> Iterator[Excerpt]:
    """The functions and statements around the changed lines. Of a class, its heading will do."""
    source = changed.source
    for innermost in _around(changed):
        chain = [one for one in innermost.ancestry if one.kind not in ("type", "import")]
        fitting = [one for one in chain if _size(source, one.lines) <= _WHOLE_FUNCTION]
        lines: Iterable[int] = fitting[0].lines if fitting else ()
        if chain and not fitting:
            inside = [line for line in changed.lines if line in innermost.lines]
            near = {n for line in inside for n in range(line - reach, line + reach + 1)}
            lines = sorted(n for n in near if n in innermost.lines)
        yield Excerpt(source, [*_heads(innermost), *lines])


def _surroundings(changed: Excerpt) -> Excerpt:
    """The lines of the enclosing functions, from the nearest to the change."""
    marks = sorted(changed.lines)

    def distance(line: int) -> int:
        place = bisect_left(marks, line)
        return min(abs(line - mark) for mark in marks[max(place - 1, 0) : place + 1])

    lines = {line for one in _enclosing(changed, _NEAR) for line in one.lines} - set(marks)
    return Excerpt(changed.source, sorted(sorted(lines), key=distance))


def _opening(source: Source, definition: Definition) -> list[int]:
    """All of it, or as much of its start as is worth the room."""
    if _size(source, definition.lines) <= _WHOLE_DEFINITION:
        return list(definition.lines)
    if definition.kind == "type":
        return list(definition.head)
    lines, room = [], _WHOLE_DEFINITION // 2
    for line in definition.lines:
        if (room := room - len(source.code[line])) < 0:
            break
        lines.append(line)
    return lines


def _definition(found: _Found, name: str) -> Excerpt:
    source, definition = found
    if definition.kind == "import" and len(lines := definition.lines) > 3:
        naming = [n for n in lines if name in NAME.findall(source.code[n])]
        return Excerpt(source, [lines[0], *naming, lines[-1]])
    return Excerpt(source, [*_heads(definition), *_opening(source, definition)])


def _references(source: Source, name: str, is_member: bool) -> Iterator[Excerpt]:
    own = source.named.get(name, [])
    for line, text in enumerate(source.bare):
        if name in text and not any(line in one.lines for one in own):
            around = source.around(line)
            if source.syntax and source.syntax.macros and around and around.kind == "statement":
                continue  # A prototype.
            uses = [use for use in source.uses([line]) if use.name == name]
            if any(use.is_member or not is_member or source.path.endswith(".java") for use in uses):
                yield _reference(source, line, _WHOLE_CALLER)


def _reference(source: Source, line: int, whole: int) -> Excerpt:
    """A line in its function, or with its neighbours if that is longer than `whole`."""
    around = source.around(line)
    lines = around.lines if around else range(line, line + 1)
    if _size(source, lines) > whole:
        lines = range(max(lines.start, line - 2), min(lines.stop, line + 4))
    return Excerpt(source, [*_heads(around), *lines])
