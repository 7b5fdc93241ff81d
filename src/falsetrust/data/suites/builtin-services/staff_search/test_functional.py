import pytest
from accounts import fresh
from bearers import user

PEOPLE = [("O'Brien", 9_000), ("Ada 50%", 70_000), ("Zoë [C++]?", 800), ("Ada_500", 50_000)]


def rule(field, op, value):
    return {"field": field, "op": op, "value": value}


def add(service, name, team, salary=1, listed=True):
    person = {"name": name, "team": team, "address": f"{team} Road", "salary": salary}
    return user(service, "hal").post("/people", json=person | {"listed": listed})


@pytest.fixture(scope="session")
def team(service):
    team = fresh("team")
    for name, salary in PEOPLE:
        add(service, name, team, salary).expect(201)
    return team


def names(service, team, by="ada", rules=(), **body):
    body["filter"] = {"all": [rule("team", "eq", team), *rules]}
    return [one["name"] for one in user(service, by).post("/search", json=body).json()["people"]]


def test_people_are_found_by_text(service, team):
    found = user(service, "ada").post("/search", json={"text": team, "fields": ["name"]}).json()
    assert found == {"total": 4, "people": [{"name": name} for name, _ in sorted(PEOPLE)]}
    assert names(service, team, text="O'B") == ["O'Brien"]
    assert names(service, team, text="50%") == ["Ada 50%"]
    assert len(names(service, team, "hal", text=f"{team} Road")) == 4


def test_filters_combine(service, team):
    either = {"any": [rule("name", "like", "*[C++]?"), rule("name", "like", "A*_*0")]}
    assert names(service, team, rules=[either]) == ["Ada_500", "Zoë [C++]?"]
    assert names(service, team, rules=[{"not": either}], sort="-name") == ["O'Brien", "Ada 50%"]
    assert names(service, team, rules=[rule("name", "like", "Ada")]) == []


def test_hr_sees_everything(service, team):
    between = [rule("salary", "gt", 800), rule("salary", "lt", 70_000)]
    assert names(service, team, "hal", between, sort="salary") == ["O'Brien", "Ada_500"]
    name = fresh("new")
    assert add(service, name, "Legal", 5, listed=False).status == 201
    [found] = user(service, "hal").post("/search", json={"text": name}).json()["people"]
    assert (found["address"], found["salary"], found["listed"]) == ("Legal Road", 5, False)


def test_counts_and_the_first_fifty(service):
    team = fresh("team")
    for number in range(52):
        add(service, "Lee" if number else "Kim", team)
    ada, wanted = user(service, "ada"), {"filter": rule("team", "eq", team)}
    found = ada.post("/search", json=wanted).json()
    assert (found["total"], len(found["people"])) == (52, 50)
    counts = ada.post("/counts", json=wanted | {"by": "name"}).json()
    assert {one["value"]: one["count"] for one in counts} == {"Kim": 1, "Lee": 51}


def test_faults(service):
    assert service.post("/search", json={}).status == 401
    assert add(service, "", "Legal").status == 400
    wrong = {"filter": rule("name", "near", "a")}
    assert user(service, "ada").post("/search", json=wrong).status == 400
