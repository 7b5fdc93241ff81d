from falsetrust.tables import Wanted, load_table


def read_table(path, required_columns=(), optional_columns=()):
    return load_table(path, Wanted(required_columns, optional_columns)).cells
