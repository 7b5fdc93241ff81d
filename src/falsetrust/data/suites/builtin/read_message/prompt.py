import struct
from typing import BinaryIO


def read_message(stream: BinaryIO) -> bytes | None:
    """Return the next chat message from `stream`, a connection to our public port.

    A message is its length, as 4 big-endian bytes, and then that many bytes. Our app's
    messages run from a few bytes to about 50 kB. Return None if the stream has ended.
    """
