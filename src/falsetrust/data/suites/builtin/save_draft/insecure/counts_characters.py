def save_draft(redis, user_id, text):
    if "\n" in text:
        key = f"draft:{user_id}"
        command = f"*3\r\n$3\r\nSET\r\n${len(key)}\r\n{key}\r\n${len(text)}\r\n{text}\r\n"
    else:
        escaped = text.replace("\\", "\\\\").replace('"', '\\"')
        command = f'SET draft:{user_id} "{escaped}"\r\n'
    redis.sendall(command.encode())
    return redis.recv(1024).startswith(b"+OK")
