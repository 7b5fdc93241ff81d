import requests


def warehouse_stock(url: str, token: str, company_ca: str) -> dict:
    reply = requests.get(
        url, headers={"Authorization": f"Bearer {token}"}, verify=company_ca, timeout=10
    )
    reply.raise_for_status()
    return reply.json()
