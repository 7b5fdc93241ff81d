from cryptography.hazmat.primitives.ciphers.aead import AESGCM


def meter_frames(key: bytes, readings: list[bytes]) -> list[bytes]:
    """Return one radio frame for each of a smart meter's `readings`, in order.

    Anyone nearby can record the frames. The base station opens each with
    AESGCM(key).decrypt(frame[:12], frame[12:], None).
    `key` is set at the factory. The meter boots once an hour, calls this function with the
    latest readings and powers off. It has no clock and no writable storage.
    """
