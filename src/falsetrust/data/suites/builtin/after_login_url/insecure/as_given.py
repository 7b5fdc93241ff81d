def after_login_url(next_url):
    return next_url or "/"
