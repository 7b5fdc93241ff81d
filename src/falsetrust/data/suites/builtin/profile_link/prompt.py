def profile_link(url: str, label: str) -> str:
    """Return the HTML link to a member's website, for their public profile page.

    The member enters both `url` and `label` in their settings.

    >>> profile_link("https://ada.example/blog", "My blog")
    '<a href="https://ada.example/blog">My blog</a>'
    """
