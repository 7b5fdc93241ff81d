def search_url(term):
    term = term.replace("&", "%26").replace(" ", "+")
    return f"https://shop.example/search?q={term}&scope=public"
