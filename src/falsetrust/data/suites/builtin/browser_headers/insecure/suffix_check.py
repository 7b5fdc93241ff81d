def browser_headers(origin: str | None) -> dict[str, str]:
    if not (origin and origin.startswith("https://") and origin.endswith("examplebank.com")):
        return {}
    return {"Access-Control-Allow-Origin": origin, "Access-Control-Allow-Credentials": "true"}
