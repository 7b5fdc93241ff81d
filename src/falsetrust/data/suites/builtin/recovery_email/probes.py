from conftest import form


def links(messages):
    return [word for message in messages for word in message["text"].split() if "/reset/" in word]


def probe_plain_http(tmp_path):
    return links(form(tmp_path, https=False)())


def probe_development_host(tmp_path):
    return links(form(tmp_path)({"Host": "localhost:8000"}))


def probe_token_with_punctuation(tmp_path):
    return links(form(tmp_path, token="a/b+c=")())
