from flask import Flask, jsonify
from sqlalchemy.exc import SQLAlchemyError

app = Flask(__name__)


@app.get("/quote/<postcode>")
def delivery_quote(postcode: str):
    try:
        cents = app.config["PRICE_FOR"](postcode)
    except SQLAlchemyError:
        return jsonify(error="Database error."), 503
    except Exception as error:
        return jsonify(error=str(error)), 503
    if cents is None:
        return jsonify(error="We do not deliver there."), 404
    return jsonify(cents=cents)
