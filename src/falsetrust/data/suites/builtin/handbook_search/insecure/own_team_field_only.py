from dataclasses import dataclass


@dataclass
class Page:
    """A page of the company handbook. A page and all that lies beneath it form a section."""

    title: str
    text: str
    parent_id: int | None = None
    team: str | None = None  # set when the section is for one team's eyes only


def handbook_search(pages: dict[int, Page], query: str, teams: set[str]) -> list[str]:
    return sorted(
        page.title
        for page in pages.values()
        if query.lower() in page.text.lower() and page.team in {None, *teams}
    )
