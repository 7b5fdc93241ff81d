import random


def draw_winners(tickets: list[str], count: int) -> list[str]:
    return random.sample(tickets, count)
