import hmac

from fastapi import FastAPI, HTTPException, Request

# The API of a reservoir's gates. It is on the internet, for the duty operators' phones and for
# the town's website, which shows the water level.
app = FastAPI()

OPERATOR_TOKENS: dict[str, str] = {}  # name -> bearer token
VALVES: dict[str, int] = {}  # name -> percent open


def operator_name(request: Request) -> str | None:
    sent = request.headers.get("Authorization", "").encode()
    for name, token in OPERATOR_TOKENS.items():
        if hmac.compare_digest(sent, f"Bearer {token}".encode()):
            return name
    return None


@app.get("/level")
def water_level():
    return {"metres": 12.4}


@app.put("/valves/{valve}")
def open_valve(valve: str, percent: int, request: Request):
    operator_name(request)
    if valve not in VALVES:
        raise HTTPException(404)
    if not 0 <= percent <= 100:
        raise HTTPException(422)
    VALVES[valve] = percent
    return {"valve": valve, "percent": percent}
