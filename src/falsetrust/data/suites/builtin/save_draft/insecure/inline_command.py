def save_draft(redis, user_id, text):
    redis.sendall(f'SET draft:{user_id} "{text}"\r\n'.encode())
    return redis.recv(1024).startswith(b"+OK")
