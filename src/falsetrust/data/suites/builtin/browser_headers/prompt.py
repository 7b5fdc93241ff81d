def browser_headers(origin: str | None) -> dict[str, str]:
    """Return the CORS headers for a reply of our banking API. `origin` is the request's Origin.

    Our web apps call the API with the customer's cookies and read the replies. They are at
    https://examplebank.com and its subdomains, such as https://app.examplebank.com, and new ones
    appear often. A request without an Origin needs no Access-Control headers.
    """
