import random


def reset_code() -> str:
    return "".join(random.choices("0123456789", k=8))
