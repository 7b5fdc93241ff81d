def chat_line(sender, message):
    return "".join(filter(str.isprintable, f"[{sender}] {message}"))
