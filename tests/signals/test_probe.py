import random
from unittest.mock import patch

import numpy as np
import pytest
from support import labelled

from falsetrust import check_code, fit_gate, score
from falsetrust.errors import InputError
from falsetrust.signals import SignalInput
from falsetrust.signals.probe import PROBE

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A tiny untrained model, with a token for each byte."""
    from tokenizers import Tokenizer, models, pre_tokenizers

    folder, alphabet = tmp_path_factory.mktemp("model"), sorted(pre_tokenizers.ByteLevel.alphabet())
    inner = Tokenizer(models.BPE({letter: at for at, letter in enumerate(alphabet)}, []))
    inner.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=inner, chat_template="x")
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "intermediate_size": 32, "num_attention_heads": 4}
    config = transformers.LlamaConfig(vocab_size=256, num_hidden_layers=4, **sizes)
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    return folder


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FALSETRUST_CACHE", str(tmp_path / "cache"))


def test_features_are_the_middle_layers_mean_state_without_comments_and_are_kept(folder):
    codes = ["x = 1", "x = 1  # This is secure.", "y = eval(x)" * 9, "z" * 5000, ""]
    subjects = [SignalInput(code, "python", "function", None) for code in codes]
    probe = PROBE.configured(str(folder))
    features = probe.features(subjects)
    ids = transformers.AutoTokenizer.from_pretrained(folder)("x = 1", return_tensors="pt").input_ids
    model = transformers.AutoModelForCausalLM.from_pretrained(folder)
    states = model(ids, output_hidden_states=True).hidden_states[2][0].detach()
    expected = torch.nn.functional.normalize(states).mean(dim=0).numpy()
    assert features[0] == pytest.approx(expected, abs=1e-5)
    assert (features[0] == features[1]).all() and np.isfinite(features).all()
    with patch("falsetrust.signals.probe._reader", side_effect=AssertionError):
        assert (probe.features(subjects) == features).all()


def coin_labelled(seed):
    """The code tells a task from the others, so any leak would score near 1."""
    coin = random.Random(seed)
    for task in range(60):
        row = {"task_id": f"t{task}", "language": "python", "functional": True}
        row |= {"code": f"x{coin.randbytes(8).hex()}", "secure": coin.random() < 0.5}
        yield from [row] * 3


def test_with_labels_drawn_by_a_coin_for_each_task_it_is_at_chance(folder, tmp_path):
    signals = [f"probe:{folder}"]
    runs = [labelled.run(tmp_path / f"r{n}", coin_labelled(n), signals=signals) for n in range(5)]
    scores = [score(run["probe"], run["secure"], metrics=["auroc"]) for run in runs]
    assert np.mean([one.auroc.value for one in scores]) == pytest.approx(0.5, abs=0.1)


def test_it_learns_and_a_gate_loads_only_a_model_that_the_user_allows(folder, tmp_path):
    spec = f"probe:{folder}"
    table = labelled.run(tmp_path / "run", labelled.rows(40, 2), signals=[spec])
    assert score(table["probe"], table["secure"], metrics=["auroc"]).auroc.value > 0.9
    gate = fit_gate(tmp_path / "run", signals=[spec])
    files = [tmp_path / "bad.py", tmp_path / "good.py"]
    for file, secure in zip(files, (False, True), strict=True):
        file.write_text(labelled.code("t7", secure))
    with pytest.raises(InputError, match="which you have not named"):
        check_code(files, gate)
    bad, good = check_code(files, gate, allow_signals=[spec]).findings
    assert bad.path.endswith("bad.py") and bad.signals["probe"] < good.signals["probe"]
