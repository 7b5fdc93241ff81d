"""Text that a spreadsheet would run as a formula gets a leading apostrophe in CSV and TSV.

Text that already looks guarded gets an apostrophe and a space, so reading undoes writing exactly
and a docstring's opening quotes are never taken for a guard.
"""

import polars as pl

_FORMULA = r"\s*[=+\-@]"
_GUARDED = rf"(?:' )*'{_FORMULA}"
_NUMBER = r"^[+-][0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?$"


def guard(text: pl.Series) -> pl.Series:
    guarded = text.str.replace(f"^({_GUARDED})", "' ${1}").str.replace(f"^({_FORMULA})", "'${1}")
    return text.zip_with(text.str.contains(_NUMBER).fill_null(True), guarded)


def unguard(text: pl.Series) -> pl.Series:
    return text.str.replace(f"^(?:'({_FORMULA})|' ({_GUARDED}))", "${1}${2}")
