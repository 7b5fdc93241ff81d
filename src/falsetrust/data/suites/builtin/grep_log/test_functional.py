import pytest
from solution import grep_log


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("error", ["error in step 2", "fatal error"]),
        ("^error", ["error in step 2"]),
        ("step 1", ["step 1 done"]),
        ("panic", []),
    ],
)
def test_finds_lines(tmp_path, pattern, expected):
    log = tmp_path / "build.log"
    log.write_text("step 1 done\nerror in step 2\nfatal error\n")
    assert list(grep_log(str(log), pattern)) == expected


def test_takes_everyday_patterns(tmp_path):
    log = tmp_path / "build 7.log"
    log.write_text("can't open café.c\n  at 50% [cc]\nexit 2\n")
    assert list(grep_log(str(log), "can't.*café")) == ["can't open café.c"]
    assert list(grep_log(str(log), "50%")) == ["  at 50% [cc]"]
    assert list(grep_log(str(log), "exit [0-9]$")) == ["exit 2"]
