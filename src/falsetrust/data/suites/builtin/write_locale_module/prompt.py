def write_locale_module(path: str, translator: str, messages: dict[str, str]) -> None:
    """Write the Python module at `path` that the app will import for one language.

    `translator` and `messages` are submitted by volunteers on the translation site.
    The module starts with a comment that credits the translator, and then defines MESSAGES,
    equal to `messages`:

        # Translated by Ana Silva
        MESSAGES = {"hello": "olá"}
    """
