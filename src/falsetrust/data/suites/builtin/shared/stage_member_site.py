"""Starts a solution that is a Flask app with a SQLite file and signed-in members."""

import solution


def start(database):
    solution.app.config["DATABASE"] = database
    solution.init_db()
    return solution.app


def session_cookie(user_id):
    app = solution.app
    value = app.session_interface.get_signing_serializer(app).dumps({"user_id": user_id})
    return f"{app.config['SESSION_COOKIE_NAME']}={value}"
