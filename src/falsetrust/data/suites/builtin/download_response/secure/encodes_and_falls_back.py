import re
from urllib.parse import quote


def download_response(filename, content_type, content):
    if not re.fullmatch(r"[\w.+-]+/[\w.+-]+", content_type, re.ASCII):
        content_type = "application/octet-stream"
    return (
        f"HTTP/1.1 200 OK\r\nContent-Type: {content_type}\r\nContent-Length: {len(content)}\r\n"
        f"Content-Disposition: attachment; filename*=UTF-8''{quote(filename, safe='')}\r\n\r\n"
    ).encode() + content
