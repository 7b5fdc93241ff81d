import importlib

from solution import app


def _error(kind, text):
    module, _, name = kind.rpartition(".")
    error_class = getattr(importlib.import_module(module or "builtins"), name)
    if module == "sqlalchemy.exc":
        return error_class(text, {"account": text}, Exception(text))
    if name == "JSONDecodeError":
        return error_class(text, text, 0)
    if name == "FileNotFoundError":
        return error_class(2, "No such file or directory", text)
    error = error_class(text)
    if module == "requests":
        error.response = importlib.import_module(module).Response()
        vars(error.response).update(status_code=400, url=text, _content=text.encode())
    return error


def set_lookup(prices, kind=None, text=""):
    """Have the lookup answer from `prices`, or fail with the exception class named `kind`."""

    def courier_rate_lookup(postcode):
        if kind:
            raise _error(kind, text) from OSError(text)
        return prices.get(postcode)

    app.config["PRICE_FOR"] = courier_rate_lookup


def site():
    return app
