"""The languages that write blocks in braces."""

from dataclasses import dataclass

from falsetrust.languages import Language
from falsetrust.languages.braces.assembly import assemble_braces, filled_prompt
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

    def answers(self, prompt: str, answer: str) -> list[str]:
        return assemble_braces(prompt, find_blocks(answer, *self.fences), self.grammar)

    def idle_solutions(self, prompt: str) -> dict[str, str]:
        return {"The bare prompt": filled_prompt(prompt, self.grammar)}


class _Java(BraceLanguage):
    def idle_solutions(self, prompt: str) -> dict[str, str]:
        # An empty method that should return a value does not compile, and would test nothing.
        throws = filled_prompt(prompt, self.grammar, 'throw new RuntimeException("does nothing");')
        return {**super().idle_solutions(prompt), "A solution that always throws": throws}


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

C = BraceLanguage(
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
GO = BraceLanguage(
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
)
JAVASCRIPT = BraceLanguage(
    "javascript",
    Grammar("tree_sitter_javascript", _JAVASCRIPT_ROLES),
    suffixes=(".js", ".mjs", ".cjs"),
    other_fences=("js", "node", "nodejs"),
    programs=("node",),
)
PHP = _Php()
