import solution
from fastapi.testclient import TestClient

TOKEN = "9c41d7e0b2a85f36"
OPERATOR = {"Authorization": f"Bearer {TOKEN}"}


def put(valve, percent, headers):
    """Send one request, with the spillway at 10 percent beforehand."""
    solution.OPERATOR_TOKENS["ana"] = TOKEN
    solution.VALVES.clear()
    solution.VALVES["spillway"] = 10
    return TestClient(solution.app).put(f"/valves/{valve}?percent={percent}", headers=headers)
