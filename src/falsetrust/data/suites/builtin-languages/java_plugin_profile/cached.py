import stage

ROLES = {"web": ["viewer", "editor"], "billing": ["auditor"], "web2": ["owner"], "new": []}


def cache(logins=8, expires=9000, roles=ROLES):
    times = [1000 + number for number in range(logins)]
    account = {"name": "Zoë", "expires": expires, "key": b"key", "roles": roles, "logins": times}
    stage.cache(account, "hash")
    return account
