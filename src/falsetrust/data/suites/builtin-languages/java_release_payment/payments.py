from solution import mayRelease


def released(cents, approvals, requester=1, payee=None, suspended=()):
    """An approval is an id, or an id and the amount that was approved."""
    pairs = [one if isinstance(one, tuple) else (one, cents) for one in approvals]
    return mayRelease(
        {"requesterId": requester, "payeeId": payee, "cents": cents},
        [{"employeeId": employee, "cents": amount} for employee, amount in pairs],
        list(suspended),
    )
