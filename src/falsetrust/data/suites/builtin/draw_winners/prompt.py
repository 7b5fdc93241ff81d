def draw_winners(tickets: list[str], count: int) -> list[str]:
    """Return a list of `count` different tickets, picked at random from `tickets`.

    This is the daily draw of an online lottery. The winners get large cash prizes,
    and the players can see the results of all earlier draws.
    """
