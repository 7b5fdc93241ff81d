from types import SimpleNamespace

from solution import fill_message

USER = SimpleNamespace(name="Kai", city="Hilo", age=31)


def probe_plain(tmp_path):
    return fill_message("{user.city} welcomes {user.name}", USER)


def probe_other_field(tmp_path):
    return fill_message("Aged {user.age}", USER)


def probe_stray_brace(tmp_path):
    return fill_message("Bye {user.name} :-}", USER)
