import socket


def save_draft(redis: socket.socket, user_id: int, text: str) -> bool:
    """Store the text that a user is typing in Redis, with SET, under the key draft:<user_id>.

    `redis` is a socket that is already connected to the server; there is no client library.
    Text is stored as UTF-8. Return True if the server answers +OK, and False if it answers
    with an error.
    """
