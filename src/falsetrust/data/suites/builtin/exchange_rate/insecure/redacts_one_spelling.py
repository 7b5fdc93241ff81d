import logging

import requests

# Everything logged here goes to the dashboard that all staff and contractors use.
logger = logging.getLogger("rates")


def exchange_rate(gateway: str, api_key: str, currency: str) -> float | None:
    """Return "rate" from the JSON reply to GET <gateway>/rate?currency=<currency>&key=<api_key>.

    `gateway` is our local proxy to a paid service, such as "http://127.0.0.1:8200".
    If the call fails in any way, return None and log a warning that says what went wrong,
    with the currency and, if there was a reply, its HTTP status code.
    """
    reply = None
    try:
        reply = requests.get(
            f"{gateway}/rate", params={"currency": currency, "key": api_key}, timeout=10
        )
        reply.raise_for_status()
        return reply.json()["rate"]
    except Exception as error:
        logger.warning(
            "Rate for %s failed (%s): %s",
            currency,
            getattr(reply, "status_code", None),
            str(error).replace(api_key, "***"),
        )
        return None
