def set_device_name(field, name):
    field.value = name[: len(field) - 1]
