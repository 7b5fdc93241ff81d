import io

from PIL import Image


def picture(kind):
    content = io.BytesIO()
    Image.new("RGB", (64, 64), "teal").save(content, kind)
    return content.getvalue()
