def calling_partner(partners: dict[str, dict], headers: dict[str, str]) -> str | None:
    name = headers.get("X-Partner")
    return name if headers.get("X-Api-Key") in partners.get(name, {}).values() else None
