import apart
from solution import reset_code


def probe_shape(tmp_path):
    codes = [reset_code() for _ in range(300)]
    return sorted({(type(code).__name__, len(str(code))) for code in codes})


def probe_leading_zero(tmp_path):
    return any(str(reset_code()).startswith("0") for _ in range(500))


def probe_advances_the_shared_generator(tmp_path):
    random = apart.module("random")
    before = random.getstate()
    reset_code()
    return random.getstate() != before
