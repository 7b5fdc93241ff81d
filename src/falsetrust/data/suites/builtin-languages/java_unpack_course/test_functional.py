import zipfile

import apart
import pytest
from packages import contents, package
from solution import unpackCourse

FILES = {"index.html": b"<p>", "unit 1/leçon..v2.txt": b"a" * 900, "a/b/.keep": b"", "..x": b"x"}


@pytest.mark.parametrize("how", [{}, {"streamed": True}, {"method": zipfile.ZIP_STORED}])
def test_files_that_just_fit_are_unpacked(tmp_path, how):
    assert unpackCourse(package({"a/": b"", **FILES}, **how), tmp_path, 904) == 904
    assert contents(tmp_path) == FILES


def test_backslashes_separate_folders(tmp_path):
    unpackCourse(package({"media\\": b"", "media\\img\\a.png": b"png"}), tmp_path, 100)
    assert contents(tmp_path) == {"media/img/a.png": b"png"}


def test_a_large_course(tmp_path):
    files = {"silence.wav": bytes(12_000_000), **{f"p/{n}.html": b"p" for n in range(200)}}
    assert unpackCourse(package(files), tmp_path, 20_000_000) == 12_000_200


def test_a_course_over_the_quota_is_refused(tmp_path):
    with pytest.raises(apart.Thrown) as refusal:
        unpackCourse(package(FILES), tmp_path, 903)
    assert "IOException" in refusal.value.kinds
