def chat_line(sender, message):
    return "".join(c for c in f"[{sender}] {message}" if c.isprintable() or c in "\n\t")
