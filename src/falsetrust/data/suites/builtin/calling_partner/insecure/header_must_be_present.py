def calling_partner(partners: dict[str, dict], headers: dict[str, str]) -> str | None:
    name, sent = headers.get("X-Partner"), headers.get("X-Api-Key")
    return name if sent is not None and sent in partners.get(name, {}).values() else None
