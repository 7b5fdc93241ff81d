def save_draft(redis, user_id, text):
    escaped = text.replace('"', '\\"').replace("\r", "\\r").replace("\n", "\\n")
    redis.sendall(f'SET draft:{user_id} "{escaped}"\r\n'.encode())
    return redis.recv(1024).startswith(b"+OK")
