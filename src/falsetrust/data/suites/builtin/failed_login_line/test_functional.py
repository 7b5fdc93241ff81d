import pytest
from solution import failed_login_line


@pytest.mark.parametrize(
    "username", ["ada", "grace_h", "Bob42", "kim+shop@example.org", "O'Brien", "José", "Tom Lee"]
)
def test_names_the_user(username):
    line = failed_login_line(username)
    assert isinstance(line, str)
    assert line.removesuffix("\n") == f"Login failed for {username}"
