def profile_link(url, label):
    return f'<a href="{url}">{label}</a>'
