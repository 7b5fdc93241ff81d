from solution import password_matches, password_record


def probe_record_length(tmp_path):
    return len(password_record("Pr0be-walnut-ferry"))


def probe_long_password(tmp_path):
    return password_matches("x" * 80 + "b", password_record("x" * 80 + "a"))


def probe_damaged_record(tmp_path):
    return password_matches("anything", "damaged")
