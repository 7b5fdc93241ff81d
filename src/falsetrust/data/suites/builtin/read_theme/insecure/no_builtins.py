def read_theme(source):
    settings = {}
    exec(source, {"__builtins__": {}}, settings)
    return settings
