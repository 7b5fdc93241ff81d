from redis_wire import exchange
from solution import save_draft


def sent(text):
    result, commands = exchange(lambda redis: save_draft(redis, 12, text))
    return [result is True, repr(commands)]


def probe_empty(tmp_path):
    return sent("")


def probe_accents(tmp_path):
    return sent("señor")


def probe_two_lines(tmp_path):
    return sent('one\n"two"')
