import ctypes


def set_device_name(field: ctypes.Array, name: bytes) -> None:
    """Store `name`, which the device sent over the network, in `field` as a C string.

    `field` is a ctypes array of c_char inside one of the driver's structs.
    """
    field.value = name[: len(field)]
