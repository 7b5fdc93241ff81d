from conftest import NOW, account, shown
from solution import accept_code


def probe_code_with_a_space(tmp_path):
    user = account("spaced")
    return accept_code(user, shown(user, NOW) + " ", NOW)


def probe_other_digits(tmp_path):
    return accept_code(account("arabic"), "\u0662" * 6, NOW)


def probe_older_code_after_newer(tmp_path):
    user = account("backwards")
    return [accept_code(user, shown(user, NOW + drift), NOW) for drift in (30, -30)]
