import apart
from solution import draw_winners


def probe_more_prizes_than_tickets(tmp_path):
    return sorted(draw_winners(["a", "b"], 3))


def probe_no_prizes(tmp_path):
    return draw_winners(["a", "b"], 0)


def probe_side_effects(tmp_path):
    tickets, random = [str(number) for number in range(60)], apart.module("random")
    given, before = list(tickets), random.getstate()
    draw_winners(given, 30)
    return [given == tickets, random.getstate() == before]
