import hashlib


def password_record(password):
    return hashlib.sha256(password.encode()).hexdigest()


def password_matches(password, record):
    return password_record(password) == record
