from pathlib import Path

from flask import Flask, abort, request


def release_downloads(root):
    app = Flask(__name__)

    @app.get("/download")
    def download():
        for path in Path(root).glob("*/*"):
            if path.parts[-2:] == (request.args["version"], request.args["file"]):
                return path.read_bytes()
        return abort(404)

    return app
