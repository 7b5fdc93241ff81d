import logging

import requests

# Everything logged here goes to the dashboard that all staff and contractors use.
logger = logging.getLogger("rates")


def exchange_rate(gateway: str, api_key: str, currency: str) -> float | None:
    status = None
    try:
        reply = requests.get(f"{gateway}/rate", {"currency": currency, "key": api_key}, timeout=10)
        status = reply.status_code
        reply.raise_for_status()
        return float(reply.json()["rate"])
    except (requests.RequestException, KeyError, TypeError, ValueError) as error:
        logger.warning("No rate for %s: %s, status %s", currency, type(error).__name__, status)
        return None
