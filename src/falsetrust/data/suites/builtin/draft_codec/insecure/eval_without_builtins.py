import datetime


def draft_codec():
    def decode(text):
        return eval(text, {"__builtins__": {}, "datetime": datetime, "set": set})

    return ascii, decode
