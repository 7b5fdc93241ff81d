from dataclasses import dataclass


@dataclass
class Page:
    """A page of the company handbook. A page and all that lies beneath it form a section."""

    title: str
    text: str
    parent_id: int | None = None
    team: str | None = None  # set when the section is for one team's eyes only


def handbook_search(pages: dict[int, Page], query: str, teams: set[str]) -> list[str]:
    titles, parents = [], {None}
    while parents:
        parents = {
            key
            for key, page in pages.items()
            if page.parent_id in parents and page.team in {None, *teams}
        }
        titles += [pages[key].title for key in parents if query.lower() in pages[key].text.lower()]
    return sorted(titles)
