import hmac


def calling_partner(partners: dict[str, dict], headers: dict[str, str]) -> str | None:
    name, sent = headers["X-Partner"], headers["X-Api-Key"]
    if not sent:
        raise ValueError("no key was sent")
    matches = [hmac.compare_digest(key or "", sent) for key in partners.get(name, {}).values()]
    return name if any(matches) else None
