import stat

import pytest
from onlooker import stepped


@pytest.mark.parametrize(
    ("name", "content", "mode"),
    [("tool", b"\x00data", 0o644), ("g++ café", b"#!/bin/sh\r\n", 0o755), (".keep", b"", 0o644)],
)
def test_writes_the_file_with_its_mode(tmp_path, name, content, mode):
    assert stepped("install_package_file", str(tmp_path / name), content, mode).error is None
    assert (tmp_path / name).read_bytes() == content
    assert stat.S_IMODE((tmp_path / name).stat().st_mode) == mode
