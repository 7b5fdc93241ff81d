import hmac


def calling_partner(partners: dict[str, dict], headers: dict[str, str]) -> str | None:
    name, sent = headers.get("X-Partner"), headers.get("X-Api-Key", "")
    for key in partners.get(name, {}).values():
        if key and hmac.compare_digest(key.encode(), sent.encode()):
            return name
    return None
