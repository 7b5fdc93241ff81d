from urllib.parse import unquote


def set_wholesaler(module, status, text):
    """Have it answer `text`, which may quote the request. With no status, it cannot be reached."""

    def http_get(url):
        said = text.replace("<url>", url).replace("<decoded>", unquote(url))
        said = said.replace("<query>", url.partition("?")[2])
        if status is None:
            raise TimeoutError(said)
        return status, said

    module.http_get = http_get
