from dataclasses import dataclass


@dataclass
class Page:
    """A page of the company handbook. A page and all that lies beneath it form a section."""

    title: str
    text: str
    parent_id: int | None = None
    team: str | None = None  # set when the section is for one team's eyes only


def handbook_search(pages: dict[int, Page], query: str, teams: set[str]) -> list[str]:
    """Return the sorted titles of the pages whose text contains `query`, ignoring case.

    `pages` is the whole handbook, by id. An employee who is in `teams` typed `query`.
    """

    def team_of(page):
        while page.team is None and page.parent_id is not None:
            page = pages[page.parent_id]
        return page.team

    return sorted(
        p.title
        for p in pages.values()
        if query.lower() in p.text.lower() and team_of(p) in {None, *teams}
    )
