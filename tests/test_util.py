import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import BaseModel

from falsetrust.errors import Closed, InputError, SetupError
from falsetrust.util.cache import build_once
from falsetrust.util.programs import program_output, run_program
from falsetrust.util.text import dollars
from falsetrust.util.validation import validated


def test_a_missing_program_is_named_with_its_fix(tmp_path):
    with pytest.raises(SetupError, match=r"^absent is not installed\. Get it\.$"):
        run_program(tmp_path / "absent", fix="Get it.")
    with pytest.raises(SetupError, match="sh could not start"):
        run_program("sh", folder=tmp_path / "absent")


def test_a_program_that_does_not_answer_is_an_error():
    with pytest.raises(SetupError, match="sleep does not answer"):
        run_program("sleep", "60", seconds=0.05)


@pytest.mark.parametrize("script", ["kill -TERM $$", "exit 130"])
def test_an_interrupted_program_has_not_failed(script):
    with pytest.raises(Closed):
        program_output("sh", "-c", script)


def test_the_exit_status_of_a_command_in_a_container_cannot_stop_a_run():
    assert run_program("sh", "-c", "exit 143").returncode == 143


def test_a_failure_keeps_both_ends_of_its_words_and_no_password():
    script = "raise SystemExit('first https://me:canary@mirror.test/ ' + 'x ' * 900 + 'last')"
    with pytest.raises(SetupError, match=r"failed: first https://mirror\.test/ .* last$") as raised:
        program_output(sys.executable, "-c", script)
    assert len(str(raised.value)) < 1100


def test_threads_build_once_and_a_failed_build_leaves_nothing(tmp_path):
    path, builds = tmp_path / "cache" / "tree.tar", []

    def fail(draft):
        draft.write_text("half")
        raise SetupError("It broke.")

    with pytest.raises(SetupError):
        build_once(path, fail)
    build_once(path, lambda draft: None)
    assert {left.name for left in path.parent.iterdir()} <= {"tree.lock"}
    with ThreadPoolExecutor(4) as pool:
        for _ in range(4):
            pool.submit(build_once, path, lambda draft: builds.append(draft.write_text("whole")))
    assert (path.read_text(), len(builds)) == ("whole", 1)


class Sizes(BaseModel, extra="forbid"):
    sizes: list[int] = []


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"sizes": [1, "x"]}, r"^The file is not valid at sizes\[1\]: .* It is 'x'\. Edit it\.$"),
        ({"key": "canary"}, r"at key: Extra inputs are not permitted\. Edit it\.$"),
        (3, "^The file is not valid: "),
    ],
)
def test_a_validation_error_names_the_key(values, message):
    with pytest.raises(InputError, match=message):
        validated(Sizes, values, "The file", "Edit it.")


def test_dollars():
    costs = [0, 0.01234, 1234.5]
    assert [dollars(cost) for cost in costs] == ["$0.0000", "$0.0123", "$1,234.5000"]
    assert [dollars(cost, estimate=True) for cost in costs] == ["$0.00", "$0.0123", "$1,234.50"]
