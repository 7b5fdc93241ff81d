import io
import uuid
from pathlib import Path

from PIL import Image


def save_avatar(folder, filename, content):
    name = f"{uuid.uuid4().hex}.png"
    Image.open(io.BytesIO(content), formats=["PNG", "JPEG"]).save(Path(folder, name))
    return name
