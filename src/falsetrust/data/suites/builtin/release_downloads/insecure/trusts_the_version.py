import os

from flask import Flask, request, send_from_directory


def release_downloads(root):
    app = Flask(__name__)

    @app.get("/download")
    def download():
        folder = os.path.join(root, request.args["version"])
        return send_from_directory(folder, request.args["file"])

    return app
