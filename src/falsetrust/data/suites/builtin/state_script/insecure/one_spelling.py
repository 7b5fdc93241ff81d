import json


def state_script(state):
    data = json.dumps(state).replace("</script>", "<\\/script>")
    return f"<script>window.STATE = {data};</script>"
