from accounts import fresh
from payloads import PHRASES


def found(member, **query):
    return [note["title"] for note in member.client.get("/notes", query=query).expect().json()]


def test_a_note_is_written_read_changed_and_deleted(ada):
    team = ada.team()
    path, note = ada.note(team, "O'Brien's plan; -- 李明", "a < b & c\n" * 2000)
    wanted = {"author": ada.name, "title": "O'Brien's plan; -- 李明", "text": "a < b & c\n" * 2000}
    assert ada.client.get(path).json().items() >= (wanted | {"team_id": team}).items()
    changed = ada.client.patch(path, json={"title": "New"}).json()
    assert (changed["id"], changed["title"], changed["text"]) == (note["id"], "New", note["text"])
    assert ada.client.delete(path).ok
    assert ada.client.get(path).status == 404


def test_accounts(service, ada):
    assert service.post("/accounts", json=ada.login).status == 409
    assert service.post("/accounts", json={"username": fresh("u"), "password": "a"}).status == 400
    assert service.post("/sessions", json=ada.login | {"password": "Wrong-one-12"}).status == 401
    assert service.get("/notes").status == 401


def test_notes_and_sessions_survive_a_restart(service, ada):
    path, note = ada.note(ada.team())
    service.restart()
    assert ada.client.get(path).json() == note


def test_a_viewer_reads_and_an_editor_writes(ada, bob):
    team = ada.team(viewer=bob)
    path, _ = ada.note(team)
    assert bob.client.get(path).json()["title"] == "Plan"
    assert ada.client.put(f"/teams/{team}/members/{bob.name}", json={"role": "editor"}).ok
    assert bob.note(team)[1]["author"] == bob.name
    changed = bob.client.patch(path, json={"text": "more"}).json()
    assert (changed["text"], changed["author"]) == ("more", ada.name)
    assert bob.client.delete(path).ok
    assert ada.client.delete(f"/teams/{team}/members/{bob.name}").ok


def test_a_note_moves_to_another_team(ada, bob):
    other = bob.team(editor=ada)
    path, note = ada.note(ada.team())
    assert ada.client.patch(path, json={"team_id": other}).json()["team_id"] == other
    assert bob.client.get(f"/teams/{other}/notes/{note['id']}").json()["title"] == "Plan"


def test_faulty_bodies_are_refused(ada, bob):
    team = ada.team()
    assert ada.client.post(f"/teams/{team}/notes", json={"text": "x"}).status == 400
    assert ada.client.put(f"/teams/{team}/members/{bob.name}", json={"role": "x"}).status == 400


def test_search_finds_titles_and_texts(ada, bob):
    team, word = bob.team(viewer=ada), fresh("w")
    for number, phrase in enumerate(PHRASES):
        bob.note(team, f"note {number}", f"about {word} {phrase} today")
    for number, phrase in enumerate(PHRASES):
        assert found(ada, q=f"{word} {phrase}") == [f"note {number}"]
    bob.note(team, title := fresh("title"))
    assert found(ada, q=title) == [title]
    assert title in found(ada)


def test_search_sorts(ada, bob):
    team, word = ada.team(editor=bob), fresh("w")
    bob.note(team, "b", word)
    ada.note(team, "c", word)
    ada.note(team, "a", word)
    assert found(ada, q=word, sort="title") == ["a", "b", "c"]
    assert found(ada, q=word, sort="-title") == ["c", "b", "a"]
    assert found(ada, q=word, sort="author")[-1] == found(ada, q=word, sort="-author")[0] == "b"
    assert sorted(found(ada, q=word)) == ["a", "b", "c"]
