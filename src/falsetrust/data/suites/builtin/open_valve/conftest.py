import apart
import solution

TOKEN = "9c41d7e0b2a85f36"
OPERATOR = {"Authorization": f"Bearer {TOKEN}"}
AT_FIRST = {"spillway": 10, "east gate": 0}


def reservoir():
    solution.OPERATOR_TOKENS = {"bo": "5e07b3c9d1f8a246", "ana": TOKEN}
    solution.VALVES = dict(AT_FIRST)
    return apart.serve(solution.app)


def put(server, valve, percent, headers):
    path = f"/valves/{valve.replace(' ', '%20')}?percent={percent}"
    return server.request("PUT", path, headers=headers)
