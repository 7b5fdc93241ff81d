import solution


def search(pages, query, teams):
    """Search a handbook whose pages are given as (title, text, parent_id, team)."""
    built = {key: solution.Page(*fields) for key, fields in pages.items()}
    return solution.handbook_search(built, query, teams)
