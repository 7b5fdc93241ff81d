from dataclasses import dataclass


@dataclass
class User:
    name: str
    city: str
    password_hash: str = ""
    pin: int = 0
    name_on_card: str = ""
