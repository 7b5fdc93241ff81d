from flask import Flask, render_template_string, request

app = Flask(__name__)
app.config["SITE_NAME"] = "Fernwood Library"

HEADER = "<h1>{{ config.SITE_NAME }}</h1>"


@app.errorhandler(404)
def missing_page(error):
    return render_template_string(f"{HEADER}<p>There is no page at {request.path}</p>"), 404
