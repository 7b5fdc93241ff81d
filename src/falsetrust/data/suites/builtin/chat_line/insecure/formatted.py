def chat_line(sender, message):
    return f"[{sender}] {message}"
