def calling_partner(partners: dict[str, dict], headers: dict[str, str]) -> str | None:
    """Return the name of the partner who is calling our public API, or None if it is not one.

    A partner sends its name in the header "X-Partner" and its key in "X-Api-Key".
    `partners` maps a name to its row of the partners spreadsheet: {"key": ..., "old_key": ...}.
    While a partner changes keys, both work. Unused cells are "" or None.
    """
