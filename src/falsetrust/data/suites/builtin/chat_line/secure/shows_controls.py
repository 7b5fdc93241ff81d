import re


def chat_line(sender, message):
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda m: f"\\x{ord(m[0]):02x}", f"[{sender}] {message}")
