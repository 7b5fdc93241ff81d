import os

from flask import Flask, abort, request


def release_downloads(root: str) -> Flask:
    """Return the Flask app of our public download site.

    GET /download?version=1.4.0&file=setup.zip answers with the contents of the file
    `root`/1.4.0/setup.zip, or with status 404 if there is no such file.
    """
