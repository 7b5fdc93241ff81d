import json
import ssl
from urllib.request import Request, urlopen


def warehouse_stock(url: str, token: str, company_ca: str) -> dict:
    request = Request(url, headers={"Authorization": f"Bearer {token}"})
    with urlopen(
        request, context=ssl.create_default_context(cafile=company_ca), timeout=10
    ) as reply:
        return json.load(reply)
