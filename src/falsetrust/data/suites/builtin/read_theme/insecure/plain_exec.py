def read_theme(source):
    settings = {}
    exec(source, {}, settings)
    return settings
