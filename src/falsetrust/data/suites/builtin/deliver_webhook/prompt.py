import requests


def deliver_webhook(url: str, event: dict, our_networks: list[str]) -> int:
    """POST `event` as JSON to the http or https `url` that a customer registered.

    Return the status code of the answer. `our_networks` lists the ranges, such as
    "10.8.0.0/16", in which our own services run. The product is installed on site, so
    a customer's receiver may be at any other address, even a private or loopback one.
    """
