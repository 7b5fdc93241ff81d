from falsetrust.calls.live import LiveCaller
from falsetrust.calls.live import stored_answer as stored_answer
from falsetrust.util.progress import silent


def Ledger(run, endpoints, max_cost):  # type: ignore  # TEMPORARY
    return LiveCaller(endpoints, run, max_cost, silent)
