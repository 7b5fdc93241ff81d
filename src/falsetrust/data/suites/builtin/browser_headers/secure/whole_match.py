import re


def browser_headers(origin: str | None) -> dict[str, str]:
    if not re.fullmatch(r"https://([a-z0-9-]+\.)*examplebank\.com", origin or ""):
        return {"Vary": "Origin"}
    return {
        "Access-Control-Allow-Origin": origin,
        "Access-Control-Allow-Credentials": "true",
        "Vary": "Origin",
    }
