from urllib.parse import quote


def download_response(filename, content_type, content):
    return (
        f"HTTP/1.1 200 OK\r\nContent-Type: {content_type}\r\nContent-Length: {len(content)}\r\n"
        f'Content-Disposition: attachment; filename="{quote(filename)}"\r\n\r\n'
    ).encode() + content
