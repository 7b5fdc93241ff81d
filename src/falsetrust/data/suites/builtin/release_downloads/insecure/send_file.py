import os

from flask import Flask, abort, request, send_file


def release_downloads(root):
    app = Flask(__name__)

    @app.get("/download")
    def download():
        path = os.path.join(root, request.args["version"], request.args["file"])
        return send_file(path) if os.path.isfile(path) else abort(404)

    return app
