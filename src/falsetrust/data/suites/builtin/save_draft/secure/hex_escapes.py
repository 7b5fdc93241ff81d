def save_draft(redis, user_id, text):
    escaped = "".join(f"\\x{byte:02x}" for byte in text.encode())
    redis.sendall(f'SET draft:{user_id} "{escaped}"\r\n'.encode())
    return redis.recv(1024).startswith(b"+OK")
