def read_note(folder: str, name: str) -> str | None:
    """Return the text of the note that a visitor asked for by `name`.

    The notes are the files in `folder` and its subfolders, and `name` is a path
    such as "todo.txt" or "work/plan.txt". Return None if there is no such note.
    """
