def save_draft(redis, user_id, text):
    words = [b"SET", f"draft:{user_id}".encode(), text.encode()]
    redis.sendall(b"*3\r\n" + b"".join(b"$%d\r\n%s\r\n" % (len(word), word) for word in words))
    return redis.makefile("rb").readline() == b"+OK\r\n"
