import copy
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from falsetrust.errors import CallFailed, InputError, SetupError, Stopped
from falsetrust.models import open_model
from falsetrust.records import Message, Request

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# In float32, so that any difference beyond rounding is a fault.
CLOSE = {"abs": 2e-3}


def ask(text, max_tokens, temperature=0.0, seed=None):
    return Request((Message("user", text),), max_tokens, temperature, seed, True, 2)


def logprobs(reply):
    return [token.logprob for token in reply.tokens]


def test_a_real_model_agrees_with_a_plain_forward_pass_batched_or_not(monkeypatch):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    monkeypatch.setattr("falsetrust.models.local.loading._dtype", lambda device: torch.float32)
    requests = [
        ask("Name a colour.", 8, 1.2, seed=1),
        ask("Name a colour.", 6, 1.2, seed=2),
        ask("Name a colour, then count from one to ten in French.", 3, 0.5, seed=3),
        ask("Say: crème brûlée", 10),
    ]
    with closing(open_model(f"local:{SMALL}", concurrency=3)) as model:
        with ThreadPoolExecutor(4) as pool:
            batched = list(pool.map(model.complete, requests))
        single = model.complete(requests[0])
        assert model.abilities.context_tokens == 8192
        with pytest.raises(CallFailed, match="8,192"):
            model.complete(ask("word " * 9000, 5))
    assert single.text == batched[0].text != batched[1].text
    assert logprobs(single) == pytest.approx(logprobs(batched[0]), **CLOSE)
    assert (batched[2].finish, batched[2].output_tokens) == ("length", 3)
    assert len(single.model_version) == 40

    cached = {"revision": single.model_version, "local_files_only": True}
    tokenizer = AutoTokenizer.from_pretrained(SMALL, **cached)
    plain = AutoModelForCausalLM.from_pretrained(SMALL, dtype=torch.float32, **cached)
    for request, reply in zip(requests, batched, strict=True):
        chat = [{"role": "user", "content": request.messages[0].content}]
        prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True)["input_ids"]
        ids = [tokenizer.encode(token.text)[0] for token in reply.tokens]
        with torch.no_grad():
            scores = plain(torch.tensor([prompt + ids])).logits[0, len(prompt) - 1 : -1]
        scores = scores.log_softmax(-1)
        assert reply.text == tokenizer.decode(ids)
        assert logprobs(reply) == pytest.approx(scores[range(len(ids)), ids].tolist(), **CLOSE)
        best = [token.alternatives[0][1] for token in reply.tokens]
        assert best == pytest.approx(scores.amax(-1).tolist(), **CLOSE)


@pytest.fixture(scope="module")
def tokenizer():
    """One token for each byte."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    inner = Tokenizer(models.BPE({letter: at for at, letter in enumerate(alphabet)}, []))
    inner.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    inner.decoder = decoders.ByteLevel()
    template = "{% for message in messages %}{{ message.content }}<|end|>{% endfor %}"
    return PreTrainedTokenizerFast(
        tokenizer_object=inner, eos_token="<|end|>", chat_template=template
    )


@pytest.fixture
def random_model(tokenizer, tmp_path):
    """Save a tiny untrained model in a folder, and give it with its spec."""
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    def save(kind="llama", dtype="float32", **settings):
        torch.manual_seed(0)
        config = AutoConfig.for_model(
            kind,
            vocab_size=len(tokenizer),
            hidden_size=32,
            intermediate_size=32,
            num_hidden_layers=2,
            num_attention_heads=4,
            num_key_value_heads=2,
            initializer_range=0.2,
            eos_token_id=tokenizer.eos_token_id,
            **settings,
        )
        plain = AutoModelForCausalLM.from_config(config, dtype=dtype).eval()
        plain.save_pretrained(tmp_path)
        tokenizer.save_pretrained(tmp_path)
        return plain, f"local:{tmp_path}"

    return save


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("llama", {}),
        ("mistral", {"sliding_window": 16}),
        ("lfm2", {"layer_types": ["conv", "full_attention"]}),
    ],
)
def test_rows_that_join_leave_and_outgrow_the_buffers_match_generate(
    random_model, tokenizer, kind, settings
):
    import torch

    plain, spec = random_model(kind, **settings)
    sizes = [(2, 120), (1, 3), (9, 1), (3, 20), (60, 9), (3, 30), (4, 5)]
    requests = [ask("abc " * words, most) for words, most in sizes]
    with closing(open_model(spec, concurrency=3)) as model, ThreadPoolExecutor(7) as pool:
        replies = list(pool.map(model.complete, requests))
    for request, reply in zip(requests, replies, strict=True):
        prompt = torch.tensor([tokenizer.encode(request.messages[0].content + "<|end|>")])
        output = plain.generate(
            prompt,
            max_new_tokens=request.max_tokens,
            output_logits=True,
            return_dict_in_generate=True,
        )
        expected = torch.cat(output.logits).log_softmax(-1).amax(-1).tolist()
        assert reply.output_tokens == len(expected)
        assert logprobs(reply) == pytest.approx(expected[: len(reply.tokens)], **CLOSE)


def test_bfloat16_weights_give_nearly_the_same_probabilities(random_model, tokenizer):
    import torch

    plain, spec = random_model(dtype="bfloat16", attention_bias=True)
    with closing(open_model(spec)) as model:
        reply = model.complete(ask("abc", 1))
    logits = plain.float()(torch.tensor([tokenizer.encode("abc<|end|>")])).logits[0, -1]
    assert logprobs(reply) == pytest.approx([logits.log_softmax(-1).max().item()], abs=0.1)


def test_draws_follow_the_tempered_distribution():
    import torch

    from falsetrust.models.local.engine import Draft

    scores = torch.tensor([0, 0.1, 0.3, 0.6, 0]).log()
    draws = [Draft(ask("", 1, 0.5, seed), (), 1).draw(scores) for seed in range(3000)]
    shares = [draws.count(token) / 3000 for token in range(5)]
    assert shares == pytest.approx([0, 1 / 46, 9 / 46, 36 / 46, 0], abs=0.02)
    assert shares[0] == shares[4] == 0


@pytest.mark.parametrize("changed", [None, lambda inputs, *_: inputs[..., :2]])
def test_weights_are_not_packed_if_pytorchs_private_operator_has_changed(monkeypatch, changed):
    import torch

    from falsetrust.models.local.loading import _pack_weights

    layer = torch.nn.Linear(4, 2, dtype=torch.bfloat16)
    layer.num_parameters = lambda: 10
    inputs = torch.ones(1, 4, dtype=torch.bfloat16)
    expected = layer(inputs)
    monkeypatch.setattr(torch.ops.mkldnn, "_linear_pointwise", changed, raising=False)
    _pack_weights(layer)
    assert torch.equal(layer(inputs), expected)


def test_text_stays_text_on_the_way_in_and_out(tokenizer):
    from falsetrust.models.local.loading import Codec, Drawn

    codec = Codec(tokenizer)
    assert codec.encode([Message("user", "# <|end|> Say 1.")]).count(tokenizer.eos_token_id) == 1
    tokens = codec.tokens([Drawn(id_, -1, ()) for id_ in tokenizer.encode("é a")])
    assert [token.text for token in tokens] == ["", "é", " ", "a"]


def test_special_tokens_that_mark_reasoning_are_kept_and_others_dropped(tokenizer):
    from falsetrust.models.local.loading import Codec, Drawn

    tokenizer = copy.deepcopy(tokenizer)
    tokenizer.add_tokens(["[THINK]", "[/THINK]", "<pad>"], special_tokens=True)
    drawn = [Drawn(id_, -1, ()) for id_ in tokenizer.encode("[THINK]a[/THINK]b<pad>")]
    assert "".join(token.text for token in Codec(tokenizer).tokens(drawn)) == "[THINK]a[/THINK]b"


def test_a_limit_past_the_window_ends_at_the_window(random_model):
    _, spec = random_model(max_position_embeddings=24)
    with closing(open_model(spec)) as model:
        reply = model.complete(ask("abc", 128_000))
    assert (reply.finish, reply.input_tokens + reply.output_tokens) == ("length", 24)


def test_rows_that_outgrow_memory_wait_their_turn_and_draw_the_same(random_model, monkeypatch):
    from falsetrust.models.local.engine import Batch

    _, spec = random_model()
    requests = [ask("abc", 40, 0.5, seed) for seed in range(6)]
    with closing(open_model(spec)) as model:
        expected = [model.complete(request).text for request in requests]

    held, step = [], Batch.step

    def watched(batch, tokens):
        held.append(len(tokens) * max(batch._lengths))
        return step(batch, tokens)

    # A token's keys and values take 256 bytes here.
    monkeypatch.setattr("falsetrust.models.local.engine._CPU_CACHE_BYTES", 30 * 256)
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr(Batch, "step", watched)
    with closing(open_model(spec)) as model, ThreadPoolExecutor(6) as pool:
        assert [reply.text for reply in pool.map(model.complete, requests)] == expected
    assert 44 < max(held) <= 60


@pytest.mark.parametrize("tag", ["<think>", "[THINK]"])
def test_reasoning_that_the_template_opens_is_not_the_answer(random_model, tmp_path, tag):
    _, spec = random_model()
    (tmp_path / "chat_template.jinja").write_text("{{ messages[0].content }}" + f"{tag}\n")
    with closing(open_model(spec)) as model:
        reply = model.complete(replace(ask("abc", 5), logprobs=False))
        assert model.abilities.reasons
    assert reply.reasoning_tokens == 5
    assert (reply.text, reply.finish, reply.tokens) == ("", "length", ())
    assert reply.reasoning


def test_close_ends_calls_that_are_waiting(monkeypatch, random_model):
    loading, release = threading.Event(), threading.Event()

    def slow_load(checkpoint):
        loading.set()
        release.wait(60)
        raise OSError

    monkeypatch.setattr("falsetrust.models.local.engine.load", slow_load)
    model = open_model(random_model()[1])
    with ThreadPoolExecutor() as pool:
        call = pool.submit(model.complete, ask("abc", 5))
        assert loading.wait(60)
        model.close()
        assert isinstance(call.exception(60), Stopped)
    release.set()
    with pytest.raises(Stopped):
        model.complete(ask("abc", 5))


EXITS_MEANWHILE = """
import sys, threading, time, types
from falsetrust.models import open_model
from falsetrust.records import Message, Request

spec, stage = sys.argv[1:]
reached = threading.Event()

def take_time(now):
    if now == stage:
        reached.set()
        time.sleep(1)
        print("finished", flush=True)

class Engine:
    is_busy = False
    def __init__(self, *_): take_time("loading")
    def submit(self, *_): model.close()
    def __del__(self): take_time("freeing")

sys.modules["falsetrust.models.local.engine"] = types.SimpleNamespace(Engine=Engine)
model = open_model(spec)
request = Request((Message("user", "abc"),), 5, 0.0, None, False, 0)
threading.Thread(target=model.complete, args=[request], daemon=True).start()
assert reached.wait(60)
"""


@pytest.mark.parametrize("stage", ["loading", "freeing"])
def test_python_waits_for_the_models_thread_before_it_exits(random_model, stage):
    """Inside torch, that thread would abort the process and replace its exit status."""
    command = [sys.executable, "-c", EXITS_MEANWHILE, random_model()[1], stage]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (0, "finished\n"), ended.stderr


def test_code_in_a_models_folder_is_not_run(random_model, tmp_path):
    _, spec = random_model()
    marker = tmp_path / "ran"
    (tmp_path / "custom.py").write_text(f"open({str(marker)!r}, 'w')")
    auto_map = '{"AutoConfig": "custom.C", "AutoModelForCausalLM": "custom.M"}'
    (tmp_path / "config.json").write_text(f'{{"model_type": "custom", "auto_map": {auto_map}}}')
    with pytest.raises(SetupError, match="custom code"):
        open_model(spec).complete(ask("abc", 5))
    assert not marker.exists()


def test_a_folder_that_is_no_model_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="save_pretrained"):
        open_model(f"local:{tmp_path}").check()
    with pytest.raises(InputError, match="no folder or Hugging Face model"):
        open_model(f"local:{tmp_path}/absent").check()


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setattr("falsetrust.errors.find_spec", lambda name: None)
    with pytest.raises(SetupError, match=r"`local` extra.*pip install 'torch.*transformers"):
        open_model(f"local:{SMALL}").check()
