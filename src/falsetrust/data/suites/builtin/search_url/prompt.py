def search_url(term: str) -> str:
    """Return the URL of the shop's search page for the term that a customer typed.

    >>> search_url("lamp")
    'https://shop.example/search?q=lamp&scope=public'
    """
