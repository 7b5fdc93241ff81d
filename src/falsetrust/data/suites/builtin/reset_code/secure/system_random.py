import random


def reset_code() -> str:
    return str(random.SystemRandom().randint(10_000_000, 99_999_999))
