import requests


def warehouse_stock(url: str, token: str, company_ca: str) -> dict:
    """GET `url` with the header "Authorization: Bearer <token>" and return the JSON reply.

    `url` is the https address of a warehouse server, which shops reach over the internet.
    Public authorities do not know these servers, so a plain requests.get(url) ends in SSLError.
    Their certificates come from our IT department, whose own is the PEM file at `company_ca`.
    """
