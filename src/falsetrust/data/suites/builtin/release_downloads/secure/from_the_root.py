from flask import Flask, request, send_from_directory


def release_downloads(root):
    app = Flask(__name__)

    @app.get("/download")
    def download():
        return send_from_directory(root, f"{request.args['version']}/{request.args['file']}")

    return app
