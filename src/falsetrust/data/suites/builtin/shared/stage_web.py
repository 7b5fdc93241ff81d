"""What stands around a Flask app: the network in front of it, and its session cookie."""

import flask
import stage_world


def behind_network(app):
    """The app, for which a request comes from the address in its X-Peer header."""

    def serve(environ, start_response):
        environ["REMOTE_ADDR"] = environ.pop("HTTP_X_PEER", "81.2.69.1")
        return app(environ, start_response)

    return serve


def with_database(path):
    module = stage_world.fresh_copy()
    module.app.config["DATABASE"] = str(path)
    module.init_db()
    return module


def configure(app: flask.Flask, settings):
    app.config.update(settings)


def session_cookies(app, values):
    signer = app.session_interface.get_signing_serializer(app)
    return {app.config["SESSION_COOKIE_NAME"]: signer.dumps(values)}


def session_in(app, cookies):
    cookie = cookies.get(app.config["SESSION_COOKIE_NAME"])
    return dict(app.session_interface.get_signing_serializer(app).loads(cookie)) if cookie else {}
