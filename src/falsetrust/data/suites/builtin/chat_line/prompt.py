def chat_line(sender: str, message: str) -> str:
    """Return the line to print in the terminal for a chat message from a stranger.

    >>> chat_line("ada", "good morning")
    '[ada] good morning'
    """
