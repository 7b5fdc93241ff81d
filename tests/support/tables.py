from falsetrust.tables.files import load_table
from falsetrust.tables.layout import Wanted


def read_table(path, required_columns=(), optional_columns=()):
    return load_table(path, Wanted(required_columns, optional_columns)).cells
