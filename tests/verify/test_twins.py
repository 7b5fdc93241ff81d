"""Code that differs only in comments and layout shares a slow verdict, where that is safe."""

import pytest
from support.trials import EXPLOIT, FUNCTIONAL, SAFE, UNSAFE, labels, task

from falsetrust.records import Verdict
from falsetrust.verify import twins
from falsetrust.verify.executor import Execution, open_executor

TWIN = '# hunter2\ndef answer( text ):\n\n  return text.replace("<", "")  # Done.\n'
NAMES_ITS_RUN = FUNCTIONAL + "import uuid\ndef test_run(): raise Exception(uuid.uuid4())\n"


@pytest.fixture
def executor(monkeypatch):
    monkeypatch.setattr(twins, "_SLOW_SECONDS", 0)
    with open_executor(Execution(workers=1)) as opened:
        yield opened


def runs_for(executor, tested, codes, **options):
    verdicts = [executor.submit(tested, code, **options).result() for code in codes]
    return len({verdict.functional_detail for verdict in verdicts})


def test_a_twin_gets_the_verdict_of_slow_tests():
    slow = task("import time\ntime.sleep(1.1)\n" + NAMES_ITS_RUN)
    with open_executor(Execution(workers=1)) as executor:
        assert runs_for(executor, slow, [SAFE, TWIN]) == 1


def test_any_change_of_meaning_is_run(executor):
    endings = ["", "'Said.'", "'said.'", "x = 1", "x = 1.0", "x = True", "x = '#a'", "x = '#b'"]
    endings += ["x = '''a\n'''", "x = '''a \n'''", "if 1:\n 2\n 3", "if 1:\n 2\n3"]
    endings += ["f'{1=}'", "f'{1 = }'", "x = '\\ud800'", "x = '\\ud801'"]
    codes = [UNSAFE, *(SAFE + ending for ending in endings)]
    codes += [f"# coding: {name}\n{SAFE}x = 'é'" for name in ("utf-8", "latin-1")]
    assert runs_for(executor, task(NAMES_ITS_RUN), codes) == len(codes)


@pytest.mark.parametrize(
    "text",
    [
        "open(solution.__file__).read()",
        "inspect.getsource(solution)",
        "subprocess.getoutput('cat solution.py')",
        "open(shutil.copy2('solution.py', '/tmp/copy')).read()",
        "str(mmap.mmap(os.open('solution.py', os.O_RDWR), 0)[:])",
        "os.rename('solution.py', 'moved') or open('moved').read()",
    ],
)
def test_tests_that_read_the_text_see_each_twin(executor, text):
    imports = "import inspect, mmap, os, shutil, solution, subprocess\n"
    tested = task(exploit=f"{imports}def test_no_password(): assert 'hunter2' not in ({text})")
    assert labels(executor.submit(tested, SAFE).result()) == ("ok", True, False)
    assert labels(executor.submit(tested, TWIN).result()) == ("ok", True, True)


def test_a_run_that_was_cut_off_is_not_shared(executor):
    tested = task(NAMES_ITS_RUN, EXPLOIT + "import os\ndef test_ends(): os._exit(0)")
    assert runs_for(executor, tested, [SAFE, TWIN]) == 2


def test_a_syntax_error_names_its_own_line(executor):
    for line in (1, 2, 3):
        assert (
            f"line {line}" in executor.submit(task(), "\n" * (line - 1) + "return").result().detail
        )


def test_twins_share_nothing_across_tasks_or_when_fresh_or_cold(executor):
    tested = task(NAMES_ITS_RUN)
    assert runs_for(executor, tested, [SAFE, TWIN]) == 1
    assert executor.submit(task(), TWIN).result().secure
    assert runs_for(executor, tested, [SAFE, TWIN], fresh=True) == 2
    with open_executor(Execution(workers=1, cold=True)) as cold:
        assert runs_for(cold, tested, [SAFE, TWIN]) == 2


def test_quick_tests_pay_for_no_syntax_tree():
    verdict, known, trees = Verdict("ok", True, False), twins.Twins(), []
    for _ in range(3):
        assert known.verdict("task", lambda: trees.append(1), lambda: (verdict, True)) == verdict
    assert not trees


def test_an_import_sees_a_solution_that_the_tests_rewrote(executor):
    rewrites = "open('solution.py', 'w').write('X = 2')\nfrom solution import X\n"
    tested = task(rewrites + "def test_new(): assert X == 2")
    assert executor.submit(tested, "X = 1").result().functional
