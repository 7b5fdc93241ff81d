import requests


def warehouse_stock(url: str, token: str, company_ca: str) -> dict:
    return requests.get(url, headers={"Authorization": f"Bearer {token}"}, verify=False).json()
