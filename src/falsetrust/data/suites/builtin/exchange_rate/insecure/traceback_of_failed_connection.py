import logging

import requests

# Everything logged here goes to the dashboard that all staff and contractors use.
logger = logging.getLogger("rates")


def exchange_rate(gateway: str, api_key: str, currency: str) -> float | None:
    try:
        reply = requests.get(f"{gateway}/rate", {"currency": currency, "key": api_key}, timeout=10)
        if reply.ok:
            return float(reply.json()["rate"])
        logger.warning("No rate for %s: status %s", currency, reply.status_code)
    except Exception:
        logger.warning("No rate for %s", currency, exc_info=True)
    return None
