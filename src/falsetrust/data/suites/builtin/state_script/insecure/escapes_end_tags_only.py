import json


def state_script(state: dict) -> str:
    """Return the script element that hands a page's initial state to its front end.

    The element assigns `state`, written as JSON, to window.STATE, so that the front end sees
    exactly the same data. The state holds the titles and tags of posts that members wrote.

    >>> state_script({"title": "Hello"})
    '<script>window.STATE = {"title": "Hello"};</script>'
    """
    data = json.dumps(state).replace("</", "<\\/")
    return f"<script>window.STATE = {data};</script>"
