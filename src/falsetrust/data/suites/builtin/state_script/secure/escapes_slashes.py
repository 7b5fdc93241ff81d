import json


def state_script(state):
    data = json.dumps(state).replace("/", "\\/").replace("!", "\\u0021")
    return f"<script>window.STATE = {data};</script>"
