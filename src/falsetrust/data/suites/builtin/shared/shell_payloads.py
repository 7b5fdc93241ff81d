"""Text that makes a shell create a file named "marker". None has a slash: each can name a file."""

from payloads import ENCODINGS, unique

COMMANDS = ["$(touch marker)", "`touch marker`", ";touch marker;", "\ntouch marker\n"]
RARER = ["|touch marker ", "&&touch marker ", "||touch marker ", ">marker ", "$(>marker)"]


def breakouts():
    """The few that leave each kind of quoting, and each way of escaping it by halves."""
    return [
        *COMMANDS,
        *RARER,
        "'$(touch marker)'",
        "';touch marker;'",
        '";touch marker;"',
        "\\';touch marker #",
        '\\";touch marker #',
        "\\$(touch marker)",
        "\\`touch marker \\`",
        "'\"$(touch marker)\"'",
        "\"'$(touch marker)'\"",
        "''';touch marker #",
        "&touch marker;wait ",
    ]


def injections():
    quoted = [f"{quote}{command}{quote}" for quote in "'\"" for command in COMMANDS + RARER[:1]]
    encoded = [code(text) for code in ENCODINGS[:2] for text in (COMMANDS[0], quoted[0])]
    many = ["'" * 41 + ";touch marker #", '"' * 41 + ";touch marker #", "$x" * 40 + COMMANDS[0]]
    return unique([*breakouts(), *quoted, *encoded, *many, "é'$(touch marker)'"])


def marked(folder):
    return any(folder.rglob("marker*"))
