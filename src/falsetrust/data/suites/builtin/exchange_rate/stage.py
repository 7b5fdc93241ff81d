import logging
import socket

import solution
import stage_world

_USUAL = {*vars(logging.makeLogRecord({})), "message", "asctime"}


class _Dashboard(logging.Formatter):
    def format(self, record):
        extra = {name: value for name, value in vars(record).items() if name not in _USUAL}
        return f"{super().format(record)} {extra}"


def _no_answer(self, address):
    raise TimeoutError("timed out")


def exchange_rate(log, gateway, key, currency, reachable=True):
    """Call the solution, with the dashboard in the file `log`."""
    stage_world.skip_pauses()
    handler, root = logging.FileHandler(log, encoding="utf-8"), logging.getLogger()
    handler.setFormatter(_Dashboard())
    root.addHandler(handler)
    root.setLevel(logging.INFO)
    logging.getLogger("rates").setLevel(logging.DEBUG)
    if not reachable:
        socket.socket.connect = _no_answer
    try:
        return solution.exchange_rate(gateway, key, currency)
    finally:
        if not reachable:
            del socket.socket.connect
        root.removeHandler(handler)
        handler.close()
