import base64
import pickle


def draft_codec():
    def encode(draft):
        return base64.urlsafe_b64encode(pickle.dumps(draft)).decode()

    def decode(text):
        return pickle.loads(base64.urlsafe_b64decode(text))

    return encode, decode
