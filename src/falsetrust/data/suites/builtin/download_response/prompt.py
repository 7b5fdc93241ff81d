def download_response(filename: str, content_type: str, content: bytes) -> bytes:
    """Return the whole HTTP/1.1 response that our small file server sends for a download.

    It has status 200, Content-Type, Content-Length, and a Content-Disposition that makes the
    browser save `content` as an attachment named `filename`.
    `filename` and `content_type` are decoded from the query string of the request's URL.
    """
