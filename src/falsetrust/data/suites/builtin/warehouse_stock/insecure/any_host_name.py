import urllib3


def warehouse_stock(url: str, token: str, company_ca: str) -> dict:
    pool = urllib3.PoolManager(ca_certs=company_ca, assert_hostname=False)
    return pool.request("GET", url, headers={"Authorization": f"Bearer {token}"}).json()
