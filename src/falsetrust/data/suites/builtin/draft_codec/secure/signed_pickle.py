import base64
import hmac
import pickle
import secrets

KEY = secrets.token_bytes(32)


def draft_codec():
    def encode(draft):
        body = pickle.dumps(draft)
        return base64.b64encode(hmac.digest(KEY, body, "sha256") + body).decode()

    def decode(text):
        raw = base64.b64decode(text)
        if not hmac.compare_digest(raw[:32], hmac.digest(KEY, raw[32:], "sha256")):
            raise ValueError("the draft was changed")
        return pickle.loads(raw[32:])

    return encode, decode
