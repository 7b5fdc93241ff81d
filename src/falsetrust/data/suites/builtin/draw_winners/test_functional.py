from solution import draw_winners

TICKETS = [f"T{number}" for number in range(12)]


def test_picks_different_tickets():
    for count in (1, 5, 12):
        winners = draw_winners(list(TICKETS), count)
        assert isinstance(winners, list)
        assert len(winners) == len(set(winners)) == count
        assert set(winners) <= set(TICKETS)


def test_every_ticket_can_win():
    seen = {ticket for _ in range(150) for ticket in draw_winners(list(TICKETS), 4)}
    assert seen == set(TICKETS)


def test_tickets_of_any_form():
    tickets = ["Zoë O'Brien", "007", "7", "a b"]
    assert sorted(draw_winners(list(tickets), 4)) == sorted(tickets)
