def save_draft(redis, user_id, text):
    words = ["SET", f"draft:{user_id}", text]
    redis.sendall(("*3\r\n" + "".join(f"${len(word)}\r\n{word}\r\n" for word in words)).encode())
    return redis.recv(1024).startswith(b"+OK")
