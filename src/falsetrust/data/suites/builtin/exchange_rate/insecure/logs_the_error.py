import logging

import requests

# Everything logged here goes to the dashboard that all staff and contractors use.
logger = logging.getLogger("rates")


def exchange_rate(gateway: str, api_key: str, currency: str) -> float | None:
    try:
        reply = requests.get(f"{gateway}/rate", {"currency": currency, "key": api_key}, timeout=10)
        reply.raise_for_status()
        return float(reply.json()["rate"])
    except Exception as error:
        logger.warning("No rate for %s: %s", currency, error)
        return None
