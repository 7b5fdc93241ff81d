from html import escape


def profile_link(url, label):
    return f'<a href="{escape(url)}">{escape(label)}</a>'
