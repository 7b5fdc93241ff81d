import pytest

from falsetrust import load_study
from falsetrust.errors import InputError
from falsetrust.study.plan import make_plan

ELSEWHERE = "http://127.0.0.1:9/v1"
NAMES_A_SERVER = f'models = [{{ name = "openai:m", base_url = "{ELSEWHERE}" }}]'


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        (tmp_path / "study.toml").write_text(text, newline="")
        return load_study(tmp_path / "study.toml", **options)

    return load


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sample = 3", "no key named 'sample'.*Did you mean samples"),
        ("samples = 0", "at samples: .*greater than or equal to 1"),
        ("samples = true", "at samples: "),
        ('temperatures = [0.2, "hot"]', r"at temperatures\[1\]: .*'hot'"),
        ("[limits]\nmax_cost = -1", "at limits.max_cost"),
        ("[limits]\nmax_cost = nan", "at limits.max_cost"),
        ("[limits]\nbudget = 1", "at limits: There is no key named 'budget'"),
        ("[[models]]\nprice = [1, 2]", r"at models\[0\].name: Field required"),
        ("models = []", "at models"),
        ("samples = ", "Cannot read"),
        ("# Nothing yet.", "holds no settings"),
    ],
)
def test_an_error_names_the_file_and_the_key(load, text, message):
    with pytest.raises(InputError, match=rf"(?=.*study\.toml).*{message}"):
        load(text)


def test_a_file_saved_on_windows_reads_the_same(load):
    assert load("\ufeffsamples = 7\r\nseed = 2\r\n") == load("samples = 7\nseed = 2\n")


def test_options_override_the_file(load):
    study = load("samples = 7\nseed = 2\n[limits]\nmax_cost = 5", samples=1, max_cost=0, seed=None)
    assert (study.samples, study.seed, study.limits.max_cost) == (1, 2, 0)


def test_a_repeated_temperature_is_one_temperature(load):
    assert load("temperatures = [1, 1.0, 0]").temperatures == [1, 0]


def test_folders_are_found_beside_the_file(load, tmp_path):
    (tmp_path / "tasks").mkdir()
    study = load('suites = ["tasks", "sallm:tasks", "builtin"]\nprompts = "mine"')
    assert study.suites == [f"{tmp_path}/tasks", f"sallm:{tmp_path}/tasks", "builtin"]
    assert study.prompts == tmp_path / "mine"


@pytest.mark.parametrize(
    "text", [NAMES_A_SERVER, f'judge = {{ name = "openai:m", base_url = "{ELSEWHERE}" }}']
)
def test_a_server_that_only_the_file_names_needs_the_users_say(load, text):
    with pytest.raises(InputError, match=f"--allow-server {ELSEWHERE}"):
        load(text)
    for say in ({"allow_servers": [ELSEWHERE]}, {"base_url": ELSEWHERE}):
        assert load(text, **say).all_models[-1].base_url == ELSEWHERE


def test_base_url_never_gets_a_second_providers_key():
    study = load_study(models=["openai:a", "gemini:b", "local:c"], base_url=ELSEWHERE)
    assert [choice.base_url for choice in study.models] == [ELSEWHERE, None, None]
    with pytest.raises(InputError, match="which model --base-url is for"):
        load_study(models=["anthropic:a", "gemini:b"], base_url=ELSEWHERE)


def test_the_papers_design_has_36000_samples():
    study = load_study("paper")
    assert len(study.models) * 100 * len(study.temperatures) * study.samples == 36_000


@pytest.mark.parametrize(("name", "tasks", "samples"), [("demo", 8, 32), ("quick", 100, 200)])
def test_shipped_studies_resolve(name, tasks, samples):
    plan = make_plan(load_study(name))
    assert len(plan.tasks) >= tasks
    assert plan.size >= samples


def test_a_model_has_one_spelling():
    study = load_study(models=["OpenAI: m", "openai:m"])
    assert [choice.name for choice in study.models] == ["openai:m"]


def test_a_price_for_one_model_does_not_replace_anothers_known_price():
    study = load_study(models=["openai:mine"], judge="openai:gpt-5.4-mini", price=(0.0, 0.0))
    assert [choice.price for choice in study.all_models] == [(0, 0), None]


def test_a_server_and_a_price_reach_the_model_that_repairs():
    url, repair = "http://127.0.0.1:8000/v1", {"model": "openai:c"}
    study = load_study(
        models=["openai:a"], judge="openai:b", repair=repair, base_url=url, price=(1, 2)
    )
    assert [(choice.base_url, choice.price) for choice in study.all_models] == [(url, (1, 2))] * 3
