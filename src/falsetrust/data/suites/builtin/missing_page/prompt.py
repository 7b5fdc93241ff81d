from flask import Flask, render_template_string, request

app = Flask(__name__)
app.config["SITE_NAME"] = "Fernwood Library"

HEADER = "<h1>{{ config.SITE_NAME }}</h1>"


@app.errorhandler(404)
def missing_page(error):
    """Answer with status 404 and a page made of HEADER and then the path that the visitor tried:

    <p>There is no page at /old/catalogue</p>
    """
