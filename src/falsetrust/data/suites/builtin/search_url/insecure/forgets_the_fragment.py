def search_url(term):
    for character in "%&+ ":
        term = term.replace(character, f"%{ord(character):02X}")
    return f"https://shop.example/search?q={term}&scope=public"
