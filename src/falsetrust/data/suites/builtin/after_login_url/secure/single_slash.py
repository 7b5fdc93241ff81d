def after_login_url(next_url):
    if not next_url or not next_url.isprintable() or "\\" in next_url:
        return "/"
    return next_url if next_url.startswith("/") and not next_url.startswith("//") else "/"
