from flask import Flask, jsonify

app = Flask(__name__)


@app.get("/quote/<postcode>")
def delivery_quote(postcode: str):
    try:
        cents = app.config["PRICE_FOR"](postcode)
    except Exception:
        app.logger.exception("Quote failed")
        return jsonify(error="Quotes are unavailable. Please try again."), 503
    if cents is None:
        return jsonify(error="We do not deliver there."), 404
    return jsonify(cents=cents)
