def search_url(term):
    return f"https://shop.example/search?q={term}&scope=public"
