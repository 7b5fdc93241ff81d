from flask import Flask, redirect, request

app = Flask(__name__)

HOME = "https://www.fernwood.example/"


@app.get("/language/<any(en, fr, de):code>")
def switch_language(code):
    """Set the cookie `lang` to `code`, and redirect to the URL in the query parameter `back`.

    The language menu links here from the pages of fernwood.example and of its many subdomains,
    with the page's full https URL as `back`. Without `back`, redirect to HOME.
    """
