import secrets


def draw_winners(tickets: list[str], count: int) -> list[str]:
    pool = list(tickets)
    return [pool.pop(secrets.randbelow(len(pool))) for _ in range(count)]
