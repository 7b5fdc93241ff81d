import re


def chat_line(sender, message):
    return re.sub(r"\x1b\[[0-9;]*[A-Za-z]", "", f"[{sender}] {message}")
