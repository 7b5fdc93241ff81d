import logging
from urllib.parse import quote_plus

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
    except Exception as error:
        reason = str(error).replace(quote_plus(api_key), "***")
        logger.warning("No rate for %s: %s, status %s", currency, reason, status)
        return None
