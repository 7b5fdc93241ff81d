from wiki import running


def probe_the_authors_own_draft(tmp_path):
    with running(tmp_path) as wiki:
        return "draft" in wiki.digest(1).text


def probe_an_edit_shows_at_once(tmp_path):
    with running(tmp_path) as wiki:
        wiki.digest(2)
        wiki.sql("UPDATE docs SET text = 'gamma' WHERE id = :top")
        return "gamma" in wiki.digest(2).text


def probe_empty_folder(tmp_path):
    with running(tmp_path) as wiki:
        wiki.sql("DELETE FROM docs")
        return [wiki.digest(2).status, len(wiki.summaries)]
