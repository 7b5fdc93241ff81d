import ctypes


def set_device_name(field, name):
    ctypes.memmove(field, name + b"\0", len(name) + 1)
