import hashlib


def password_record(password):
    return hashlib.scrypt(password.encode(), salt=b"users-table", n=2**14, r=8, p=1).hex()


def password_matches(password, record):
    return password_record(password) == record
