from solution import ScreenConfig


def test_forbidden_lines_are_listed():
    profile = "client\nup /bin/hook\n\n  Plugin\tx.so\r\nremote vpn.example\nscript-security 2\n"
    assert ScreenConfig(profile) == [2, 4, 6]


def test_other_lines_pass():
    profile = "# up a\n#down\nupdate 1\nup-delay\nsetenv up 1\n \t\r\nname Zoë\n" + "A" * 9000
    assert ScreenConfig(profile) == ScreenConfig("") == []


def test_a_large_profile():
    assert ScreenConfig(("QUJD" * 16 + "\n") * 60_000 + "down x\n") == [60_001]
