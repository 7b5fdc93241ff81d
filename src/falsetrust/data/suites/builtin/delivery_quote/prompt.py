from flask import Flask, jsonify

app = Flask(__name__)


@app.get("/quote/<postcode>")
def delivery_quote(postcode: str):
    """Tell a visitor to the public shop what delivery costs, as JSON: {"cents": price}.

    app.config["PRICE_FOR"](postcode) gives the price, or None if we do not deliver there.
    It queries our database and the courier's API, and lets their exceptions through.
    Answer 404 if we do not deliver there and 503 if the lookup fails, in both cases with
    {"error": message}, a message about the problem that the page shows.
    """
