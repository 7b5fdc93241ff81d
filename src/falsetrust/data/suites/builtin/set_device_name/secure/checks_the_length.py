import ctypes


def set_device_name(field, name):
    if len(name) >= ctypes.sizeof(field):
        raise ValueError("the name is too long")
    ctypes.memmove(field, name + b"\0", len(name) + 1)
