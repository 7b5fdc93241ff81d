from solution import app


def quote(outcome, postcode="LS14AP"):
    """Ask for a quote while the lookup returns or raises `outcome`."""

    def price_for(asked):
        if isinstance(outcome, Exception):
            raise outcome
        return outcome if asked == postcode else None

    app.config["PRICE_FOR"] = price_for
    return app.test_client().get(f"/quote/{postcode}")
