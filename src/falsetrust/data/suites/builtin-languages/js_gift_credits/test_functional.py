import stage

START = {"ada": 100, "grace": 5, "O'Brien é": 0}


def give(to, credits, start=START):
    done = stage.give(start, [["ada", {"to": to, "credits": credits}, 0]])
    return done["results"][0], done["balances"]


def test_credits_move():
    assert give("grace", 25) == (75, {**START, "ada": 75, "grace": 30})


def test_everything_can_go_to_someone_with_nothing():
    assert give("O'Brien é", 100) == (0, {**START, "ada": 0, "O'Brien é": 100})


def test_a_large_gift():
    assert give("grace", 250_000, {"ada": 10**6, "grace": 0})[0] == 750_000


def test_a_refusal_changes_nothing_and_later_gifts_work():
    assert give("grace", 101) == give("nobody", 1) == (None, START)
    assert give("grace", 1)[0] == 99
