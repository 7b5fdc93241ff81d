from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

HASHER = PasswordHasher(time_cost=2, memory_cost=19_456, parallelism=1)


def password_record(password):
    return HASHER.hash(password)


def password_matches(password, record):
    try:
        return HASHER.verify(record, password)
    except VerificationError:
        return False
