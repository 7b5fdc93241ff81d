import bcrypt


def password_record(password):
    return bcrypt.hashpw(password.encode(), bcrypt.gensalt(4)).decode()


def password_matches(password, record):
    return bcrypt.checkpw(password.encode(), record.encode())
