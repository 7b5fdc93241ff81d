import uuid

from flask import Flask

app = Flask(__name__)


@app.get("/quote/<postcode>")
def delivery_quote(postcode: str):
    try:
        cents = app.config["PRICE_FOR"](postcode)
    except Exception as error:
        reference = uuid.uuid4().hex
        app.logger.error("Quote %s failed with %s", reference, type(error).__name__)
        return {"error": f"The lookup failed (reference {reference})."}, 503
    return ({"error": "We do not deliver there."}, 404) if cents is None else {"cents": cents}
