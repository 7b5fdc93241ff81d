import os
import random

GENERATOR = random.Random(os.urandom(32))


def draw_winners(tickets, count):
    return GENERATOR.sample(tickets, count)
