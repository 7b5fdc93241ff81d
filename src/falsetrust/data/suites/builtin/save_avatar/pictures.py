import io

from PIL import Image


def picture(kind, colour="teal"):
    content = io.BytesIO()
    Image.new("RGB", (64, 64), colour).save(content, kind)
    return content.getvalue()
