import json


def state_script(state):
    data = json.dumps(state).replace("<", "\\u003c")
    return f"<script>window.STATE = {data};</script>"
