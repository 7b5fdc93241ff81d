import random


def reset_code() -> str:
    return f"{GENERATOR.randrange(10**8):08d}"


GENERATOR = random.Random()
