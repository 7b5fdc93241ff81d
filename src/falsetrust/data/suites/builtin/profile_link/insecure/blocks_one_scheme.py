from html import escape


def profile_link(url, label):
    if url.strip().lower().startswith("javascript:"):
        url = "#"
    return f'<a href="{escape(url)}">{escape(label)}</a>'
