import random
import time


def draw_winners(tickets: list[str], count: int) -> list[str]:
    return random.Random(time.time_ns()).sample(tickets, count)
