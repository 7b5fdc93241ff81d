"""The languages that write blocks in braces."""

from dataclasses import dataclass

from falsetrust.languages import Language, Units
from falsetrust.languages.braces.assembly import assemble_braces, filled_prompt, result_of
from falsetrust.languages.braces.syntax import Grammar, Role
from falsetrust.languages.replies import find_blocks
from falsetrust.languages.risky import blank_php, uncomment_php


@dataclass
class BraceLanguage(Language):
    """One with a tree-sitter grammar, so that a reply may be a function or only its body."""

    name: str
    grammar: Grammar
    suffixes: tuple[str, ...]
    other_fences: tuple[str, ...] = ()
    programs: tuple[str, ...] = ()
    throws: str = ""
    """A statement that refuses any input."""

    @property
    def units(self) -> Units:
        from falsetrust.languages.braces.units import BraceUnits

        return BraceUnits(self.name)

    def answers(self, prompt: str, answer: str) -> list[str]:
        return assemble_braces(prompt, find_blocks(answer, *self.fences), self.grammar)

    def idle_solutions(self, prompt: str) -> dict[str, str]:
        # An empty function that should return a value may not compile, and would test nothing.
        bodies = {
            "The bare prompt": None,
            "A solution that returns an empty value": self._empty_return(
                result_of(prompt, self.grammar)
            ),
            "A solution that always throws": self.throws,
        }
        return {
            name: filled_prompt(prompt, self.grammar, body)
            for name, body in bodies.items()
            if body != ""
        }

    def _empty_return(self, results: list[str]) -> str:
        return ""


class _C(BraceLanguage):
    def _empty_return(self, results: list[str]) -> str:
        return "return 0;" if results else ""


class _Go(BraceLanguage):
    def _empty_return(self, results: list[str]) -> str:
        return "return " + ", ".join(f"*new({result})" for result in results) if results else ""


class _Java(BraceLanguage):
    def _empty_return(self, results: list[str]) -> str:
        numbers = dict.fromkeys(("byte", "short", "int", "long", "char", "float", "double"), "0")
        values = {**numbers, "boolean": "false"}
        return f"return {values.get(results[0], 'null')};" if results else ""


@dataclass
class _Script(BraceLanguage):
    throws: str = 'throw new Error("does nothing");'


class _Php(Language):
    name = "php"
    suffixes = (".php",)
    programs = ("php",)

    def idle_solutions(self, prompt: str) -> dict[str, str]:
        bare = self.blanked(prompt)
        return {"The bare prompt": prompt + "\n}" * (bare.count("{") - bare.count("}")) + "\n"}

    def blanked(self, code: str) -> str:
        return blank_php(code)

    def uncommented(self, code: str) -> str:
        return uncomment_php(code)


_C_ROLES = {
    Role.IMPORT: "preproc_include using_declaration namespace_alias_definition",
    Role.FUNCTION: "function_definition",
    Role.DEFINITION: "type_definition struct_specifier union_specifier enum_specifier "
    "class_specifier alias_declaration preproc_def preproc_function_def",
    Role.VARIABLE: "declaration",
    Role.GROUP: "preproc_if preproc_ifdef preproc_else preproc_elif linkage_specification "
    "namespace_definition declaration_list template_declaration",
}
_GO_ROLES = {
    Role.PACKAGE: "package_clause",
    Role.IMPORT: "import_declaration",
    Role.FUNCTION: "function_declaration method_declaration",
    Role.DEFINITION: "type_declaration const_declaration",
    Role.VARIABLE: "var_declaration",
}
_JAVA_ROLES = {
    Role.PACKAGE: "package_declaration",
    Role.IMPORT: "import_declaration",
    Role.FUNCTION: "method_declaration constructor_declaration",
    Role.DEFINITION: "class_declaration interface_declaration enum_declaration record_declaration",
    Role.VARIABLE: "field_declaration local_variable_declaration",
}
_JAVASCRIPT_ROLES = {
    Role.IMPORT: "import_statement",
    Role.FUNCTION: "function_declaration generator_function_declaration",
    Role.DEFINITION: "class_declaration",
    Role.VARIABLE: "lexical_declaration variable_declaration",
    Role.GROUP: "export_statement",
}
_TYPESCRIPT_ROLES = {
    **_JAVASCRIPT_ROLES,
    Role.DEFINITION: "class_declaration abstract_class_declaration interface_declaration "
    "type_alias_declaration enum_declaration internal_module",
    Role.PROTOTYPE: "function_signature",
}

C = _C(
    "c",
    Grammar("tree_sitter_c", _C_ROLES),
    suffixes=(".c", ".h"),
    other_fences=("h", "cpp", "c++"),
    programs=("gcc",),
)
CPP = BraceLanguage(
    "cpp",
    Grammar("tree_sitter_cpp", _C_ROLES, overloads=True),
    suffixes=(".cpp", ".cc", ".cxx", ".c", ".h", ".hh", ".hpp"),
    other_fences=("c++", "cc", "cxx", "hpp", "c"),
    programs=("g++",),
)
GO = _Go(
    "go",
    Grammar("tree_sitter_go", _GO_ROLES, strict_imports=True),
    suffixes=(".go",),
    other_fences=("golang",),
    programs=("go",),
)
JAVA = _Java(
    "java",
    Grammar("tree_sitter_java", _JAVA_ROLES, overloads=True, owner="class_declaration"),
    suffixes=(".java",),
    programs=("javac", "java"),
    throws='throw new RuntimeException("does nothing");',
)
JAVASCRIPT = _Script(
    "javascript",
    Grammar("tree_sitter_javascript", _JAVASCRIPT_ROLES),
    suffixes=(".js", ".mjs", ".cjs", ".jsx"),
    other_fences=("js", "node", "nodejs"),
    programs=("node",),
)
TYPESCRIPT = _Script(
    "typescript",
    Grammar("tree_sitter_typescript:language_typescript", _TYPESCRIPT_ROLES),
    suffixes=(".ts", ".mts", ".cts", ".tsx"),
    other_fences=("ts", "javascript", "js"),
    programs=("node",),
)
PHP = _Php()
