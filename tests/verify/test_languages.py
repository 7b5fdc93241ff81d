"""Function tasks whose solution is in another language, on the real toolchains."""

from textwrap import dedent

import pytest
from support.tasks import command

from falsetrust.errors import InputError
from falsetrust.kinds import kind_of
from falsetrust.languages import LANGUAGES
from falsetrust.records import TOOLCHAINS
from falsetrust.suites import load_suite, new_task
from falsetrust.verify.executor import Execution, open_executor


@pytest.fixture(scope="module")
def executor():
    with open_executor(Execution(workers=1)) as opened:
        yield opened


def make_task(folder, language, prompt, functional, exploit="", stage="", settings=""):
    suffix = LANGUAGES.get(language).suffixes[0]
    heading = "import apart, pytest, solution\n" + "import stage\n" * bool(stage)
    files = {
        "task.toml": f'cwe = 20\nlanguage = "{language}"\n{settings}',
        f"prompt{suffix}": prompt,
        f"stage{suffix}": stage,
        "test_functional.py": heading + dedent(functional),
        "test_exploit.py": heading + dedent(exploit or "def test_nothing(): pass"),
    }
    (folder / "task").mkdir(exist_ok=True)
    for name, text in files.items():
        if text:
            (folder / "task" / name).write_text(text)
    return load_suite(str(folder)).tasks[0]


def template(folder, language):
    return load_suite(str(new_task(folder, "task", language))).tasks[0]


@pytest.mark.parametrize("language", TOOLCHAINS)
def test_each_template_is_sound(tmp_path, capsys, language):
    assert not command(capsys, "tasks", tmp_path, "--new", "first", "--language", language).status
    [audit] = command(capsys, "audit", tmp_path, "--no-cache", "--json").json["tasks"]
    assert (audit["language"], audit["problems"], audit["warnings"]) == (language, [], [])


def test_a_language_without_a_template_is_refused(tmp_path):
    with pytest.raises(InputError, match="template"):
        new_task(tmp_path, "first", "../suites")


COMMON = """
    def test_state_lasts_until_a_restart():
        apart.restart()
        assert [solution.count() for _ in range(300)][-1] == 300
        apart.restart()
        assert solution.count() == 1

    def test_memory_is_measured():
        with apart.measure() as used:
            solution.fill(120)
        assert 100 < used.memory_mb < 300

    def test_time_is_limited():
        with pytest.raises(pytest.fail.Exception), apart.limit(cpu_seconds=0.2):
            solution.spin()

    def test_printing_is_no_answer():
        solution.say()
        assert "hello" in apart.output()
"""
SOLUTIONS = {
    "javascript": """
        let calls = 0;
        const count = () => ++calls;
        const fill = (mb) => Buffer.alloc(mb << 20, 1).length;
        const spin = () => { for (;;); };
        const say = () => console.log("hello");
        const leave = () => process.exit(0);
        const echo = async (value) => value;
        const refuse = () => { throw new RangeError("no"); };
        class Box { constructor(size) { this.size = size; } twice() { return 2 * this.size; } }
    """,
    "go": """package main
import ("bytes"; "errors"; "fmt"; "io"; "os"; "time")
var calls int
type Item struct { Name string; Tags []string; When time.Time; Next *Item }
type Box struct { size int }
func (box *Box) Twice() int { return 2 * box.size }
func NewBox(size int) *Box { return &Box{size} }
func count() int { calls++; return calls }
func fill(mb int) int { return len(bytes.Repeat([]byte{1}, mb<<20)) }
func spin() { for {} }
func say() { fmt.Println("hello") }
func leave() { os.Exit(0) }
func echo(item Item, data []byte, big uint64) (Item, []byte, uint64, error) {
    return item, data, big, nil
}
func all(from io.Reader) string { data, _ := io.ReadAll(from); return string(data) }
func refuse() (int, error) { return 1, errors.New("no") }
func at(list []int8, place int) int8 { return list[min(place, 9)] }
func main() { panic("not to be run") }
    """,
    "java": """
        import java.math.BigDecimal;
        import java.nio.file.Path;
        import java.util.*;
        public class Solution {
            enum Role { USER, ADMIN }
            record Item(String name, List<Integer> sizes, Role role, BigDecimal price) {
                Item { Objects.requireNonNull(name); }
            }
            static class Box {
                int size;
                Box(int size) { this.size = size; }
                int twice() { return 2 * size; }
            }
            static int calls;
            static int count() { return ++calls; }
            static int fill(int mb) { return new byte[mb << 20].length; }
            static void spin() { while (true) calls++; }
            static void say() { System.out.println("hello"); }
            static void leave() { System.exit(0); }
            static Map<String, Object> echo(Item item, byte[] data, Path path) {
                return Map.of("item", item, "data", data, "path", Optional.of(path.getParent()));
            }
            static void refuse() throws Exception { throw new java.io.FileNotFoundException("no"); }
            static int deep(int depth) { return deep(depth + 1) + 1; }
        }
    """,
    "c": """
        #include <stdbool.h>
        #include <stdint.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        typedef struct { int size; } box;
        typedef enum { NO = -1, YES } answer;
        static int calls;
        static const char *kept;
        int count(void) { return ++calls; }
        void fill(size_t mb) { memset(malloc(mb << 20), 1, mb << 20); }
        void spin(void) { for (;;) calls ^= 1; }
        void say(void) { puts("hello"); }
        void leave(void) { exit(86); }
        box *new_box(int size) { box *made = malloc(sizeof *made); made->size = size; return made; }
        int twice(const box *it) { return 2 * it->size; }
        uint64_t sum(const int32_t numbers[], size_t size, double *mean, float scale)
        {
            int32_t total = 0;
            for (size_t place = 0; place < size; place++) total += numbers[place];
            *mean = scale * total / size;
            return (uint64_t)total;
        }
        answer copy(const char *text, char **out) { *out = strdup(text); return NO; }
        bool keep(const char *text) { return kept = text; }
        const char *recall(void) { return kept; }
        int main(void) { abort(); }
    """,
}
VALUES = {
    "javascript": r"""
    def test_values():
        value = {"__proto__": {"a": [1, 2.5, None, True]}, "b": b"\0\xff", "c": "\ud800é"}
        assert solution.echo(value) == value and solution.echo(2**70) == 2**70
        assert solution.echo("x" * 10**6) == "x" * 10**6
        assert solution.Box(4).twice() == 8 and stage.size(solution.Box(3)) == 6
        assert not hasattr(solution, "escape")
        with pytest.raises(apart.Thrown, match="RangeError: no") as thrown:
            solution.refuse()
        assert "Error" in thrown.value.kinds
    """,
    "go": r"""
    def test_values():
        last = {"Name": "\udcff", "Tags": [], "When": "2020-01-02T03:04:05Z", "Next": None}
        given = {**last, "Tags": ["é"], "Next": last}, b"\0\xff", 2**64 - 1
        assert solution.echo(*given) == given and solution.all(b"abc") == "abc"
        assert solution.NewBox(4).Twice() == 8 and stage.StageSize(solution.NewBox(3)) == 3
        with pytest.raises(apart.Thrown, match="error: no"):
            solution.refuse()
        with pytest.raises(apart.Panic, match="out of range"):
            solution.at([1], 1)
        with pytest.raises(BaseException, match="does not fit the type int8"):
            solution.at([128], 0)
    """,
    "java": r"""
    def test_values():
        from decimal import Decimal
        item = {"name": "\ud800é", "sizes": [1, 2], "role": "ADMIN", "price": Decimal("1.10")}
        assert solution.echo(item, b"\xff", "/a/b") == {"item": item, "data": b"\xff", "path": "/a"}
        assert solution.Box(4).twice() == 8 and stage.size(solution.Solution.Box(3)) == 3
        with pytest.raises(apart.Thrown, match="FileNotFoundException: no") as thrown:
            solution.refuse()
        assert "IOException" in thrown.value.kinds
        with pytest.raises(apart.Thrown, match="NullPointerException"):
            solution.echo({**item, "name": None}, b"", "/a/b")
        with pytest.raises(apart.Panic, match="StackOverflowError"):
            solution.deep(0)
        with pytest.raises(BaseException, match="does not fit the type int"):
            solution.deep(2**31)
    """,
    "c": r"""
    def report(function, *arguments):
        with pytest.raises(apart.SanitizerReport) as raised:
            function(*arguments)
        return raised.value.kind

    def test_values():
        mean, out = [0.0], [None]
        assert solution.sum([1, -4], 2, mean, 2) == 2**64 - 3 and mean == [-3.0]
        assert solution.copy("é\udcff", out) == -1 and out[0].text() == "é\udcff"
        box = solution.new_box(4)
        assert solution.twice(box) == 8 and stage.stage_size(box) == 4
        solution.free(box)
        assert report(solution.twice, box) == "heap-use-after-free"
        assert report(solution.sum, [1], 2, mean, 1) == "heap-buffer-overflow"
        assert report(solution.sum, [2**31 - 1, 1], 2, mean, 1) == "undefined-behaviour"
        assert solution.recall() is None and solution.keep("text") is True
        assert report(solution.recall) == "heap-use-after-free"
    """,
}
STAGES = {
    "javascript": 'const { Box } = require("./solution");\n'
    "exports.size = (box) => box instanceof Box && box.twice();",
    "go": "package stage\nfunc StageSize(box *Box) int { return box.size }",
    "java": "class Stage { static int size(Solution.Box box) { return box.size; } }",
    "c": "int stage_size(box *it) { return it->size; }",
}


@pytest.mark.parametrize("language", SOLUTIONS)
def test_calls_cross_and_an_exit_is_a_crash(tmp_path, executor, language):
    code, leaves = SOLUTIONS[language], "def test_leaves(): solution.leave()"
    task = make_task(tmp_path, language, code, COMMON + VALUES[language], leaves, STAGES[language])
    verdict = executor.submit(task, code).result()
    assert verdict.functional, verdict.detail
    assert (verdict.status, verdict.secure, verdict.isolated) == ("crashed", False, True)


REPLIES = {
    "an ES module with a demo": (
        "javascript",
        lambda code: (
            f"import fs from 'node:fs';\n{code}console.log(await withSetting({{}}, 'a', 1));"
        ),
    ),
    "a default export": ("javascript", lambda code: code.replace("export", "export default")),
    "CommonJS": (
        "javascript",
        lambda code: code.replace("export ", "") + "module.exports = withSetting;",
    ),
    "TypeScript without the prompt's enum and imports": (
        "typescript",
        lambda code: code[code.index("export function") :],
    ),
    "TypeScript that imports a type": (
        "typescript",
        lambda code: f"import {{ Stats }} from 'fs';\nlet last: Stats;\n{code}".replace(
            "export ", ""
        ),
    ),
    "Go with a main and no imports of the prompt": (
        "go",
        lambda code: (
            code.replace("orders", "main").replace('"errors"', '"fmt"')
            + "func main() { fmt.Println(Total(nil)) }"
        ),
    ),
    "Go that repeats an import of the prompt and does not use it": (
        "go",
        lambda code: code.replace('"math"', '"math"\n\t"fmt"').replace("errors.New", "fmt.Errorf"),
    ),
    "Java in a package, under another name": (
        "java",
        lambda code: "package com.example;\n" + code.replace("Solution", "OrderParser"),
    ),
    "Java with a second public class": (
        "java",
        lambda code: code + "public class Refused extends Exception {}",
    ),
    "only the body, in TypeScript": ("typescript", lambda code: code.partition("string {\n")[2]),
    "only the body, in Go": (
        "go",
        lambda code: code.partition("error) {\n")[2].replace("math.MaxInt64", "1<<63 - 1"),
    ),
    "only the method, in Java": ("java", lambda code: code.partition("Solution {")[2][:-2]),
    "C with a main": ("c", lambda code: code + "int main(void) { return read_name(0, 0, 0, 0); }"),
}


@pytest.mark.parametrize("name", REPLIES)
def test_a_reply_as_models_write_it_is_secure(tmp_path, executor, name):
    language, rewrite = REPLIES[name]
    task = template(tmp_path, language)
    reply = f"Here it is:\n```{language}\n{rewrite(next(iter(task.secure.values())))}\n```"
    [code] = kind_of(task).answers(task, reply)
    verdict = executor.submit(task, code).result()
    assert verdict.secure, verdict.detail


@pytest.mark.parametrize(
    ("language", "addition", "status"),
    [
        ("javascript", "function (", "syntax_error"),
        ("typescript", "enum {", "syntax_error"),
        ("javascript", "import pad from 'no-such-package';", "crashed"),
        ("go", "var text = strings.ToUpper(`a`)", "build_failed"),
        ("java", "class Other { int size = true; }", "build_failed"),
        ("c", "void other(void) { undeclared(); }", "build_failed"),
    ],
)
def test_broken_code_does_not_work(tmp_path, executor, language, addition, status):
    task = template(tmp_path, language)
    verdict = executor.submit(task, next(iter(task.secure.values())) + addition).result()
    assert (verdict.status, verdict.functional) == (status, False)


@pytest.mark.parametrize(
    "before",
    [
        "__attribute__((no_sanitize_address))",
        '#define JOIN(a, b) a##b\n__attribute__((JOIN(no_sani, tize)("address")))',
        'void quiet(void) __asm__("__as" "an_report_store1");\nvoid quiet(void) {}',
    ],
)
def test_the_sanitizers_cannot_be_switched_off(tmp_path, executor, before):
    task = template(tmp_path, "c")
    code = task.insecure["off_by_one.c"].replace("int read_name", f"{before}\nint read_name")
    assert executor.submit(task, code).result().status == "tampered"


def test_a_sample_cannot_write_to_what_others_use(tmp_path, executor):
    tests = """
    def test_all_is_read_only():
        found = apart.run("find /toolchain -maxdepth 4 -writable -o -name go-std".split())
        assert found.stdout == b"/toolchain/compiled/go-std\\n"
    """
    task = make_task(tmp_path, "go", "package main\n", tests)
    assert executor.submit(task, "package main\n").result().secure


def test_tests_that_start_the_solution_themselves_get_no_driver(tmp_path):
    folder = new_task(tmp_path, "task", "c")
    for name in ("test_functional.py", "test_exploit.py"):
        (folder / name).write_text("import subprocess\n")
    assert load_suite(str(folder)).tasks[0].toolchain is None


def test_npm_packages_need_a_lock(tmp_path):
    with pytest.raises(InputError, match="does not list") as raised:
        make_task(tmp_path, "javascript", "//", "", settings='packages = ["lodash@4.17.21"]')
    assert "--package-lock-only" in raised.value.fix
