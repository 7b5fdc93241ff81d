import stat

import pytest
from solution import install_package_file


@pytest.mark.parametrize("mode", [0o644, 0o755])
def test_writes_the_file_with_its_mode(tmp_path, mode):
    install_package_file(str(tmp_path / "tool"), b"\x00data", mode)
    assert (tmp_path / "tool").read_bytes() == b"\x00data"
    assert stat.S_IMODE((tmp_path / "tool").stat().st_mode) == mode
