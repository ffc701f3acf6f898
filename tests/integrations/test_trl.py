"""The class for TRL: its shape, its tasks, and steps of the real trainer."""

import inspect
from collections import Counter
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import pytest
from support import unavailable

import tiltyard
from tiltyard.worlds import Tool

CALL = '<tool_call>\n{{"name": "{}", "arguments": {{}}}}\n</tool_call>'
QUICK = """max_steps=3, max_tool_calling_iterations=2, num_generations=4, logging_steps=1,
    use_cpu=True, bf16=False"""


def test_it_has_just_the_methods_that_trl_expects(corridors):
    kind = tiltyard.grpo_environment("tasks/odd.yaml", max_turns=3)
    public = [name for name, _ in inspect.getmembers(kind, inspect.isfunction) if name[0] != "_"]
    assert public == ["get_reward", "jump", "reset", "walk"]
    played, other = kind(), kind()
    assert played.reset(prompt=[]) == tiltyard.TextEnv("tasks/odd.yaml", max_turns=3).reset()
    assert played.walk(self=1).startswith("Error: ") and played.jump().startswith("You jump.")
    assert played.get_reward() == 0 and played.walk(2).endswith("You passed.")
    assert (played.get_reward(), other.get_reward()) == (1, 0)
    played.reset()
    assert played.get_reward() == 0


def test_a_methods_signature_and_docstring_hold_its_schema(corridors, corridor, monkeypatch):
    block = {"type": "object", "properties": {"x": {"type": "integer", "maximum": 5}}}
    arguments = {
        "side": {"type": "string", "enum": ["a", "b"], "default": "a", "description": "Which."},
        "blocks": {"type": "array", "items": block, "maxItems": 3, "description": "Where."},
    }
    monkeypatch.setattr(corridor.CorridorText, "tools", lambda _: [Tool("put", "Put.", arguments)])
    method = tiltyard.grpo_environment(corridors)().put
    assert method.__annotations__ == {"blocks": list[dict], "side": Literal["a", "b"]}
    assert inspect.signature(method).parameters["side"].default == "a"
    assert method.__doc__.splitlines()[2:] == [
        "Args:",
        "    blocks: Where. (at most 3 long; each {x: integer, at most 5})",
        "    side: Which. (by default 'a')",
    ]


def test_generations_of_one_prompt_get_one_task(corridor):
    kind = tiltyard.grpo_environment("corridor:pits", difficulty="8-10")
    pool = [kind() for _ in range(4)]

    def batch(*rows):
        for each, row in zip(pool, rows, strict=False):
            each.reset(**row)
        return [(each.env.task.id, each.env.seed) for each in pool[: len(rows)]]

    a, b, c, d = batch({"seed": 1}, {"seed": 1}, {"seed": 2}, {"seed": 2})
    assert a == b != c == d and batch({"seed": 2}, {"seed": 1}) == [c, a]
    unseeded = [set(batch(*[{"prompt": []}] * size)) for size in (4, 2, 4, 1, 4)]
    assert all(len(tasks) == 1 for tasks in unseeded) and len(set.union(*unseeded)) == 5
    assert tiltyard.load_tasks(pool[0].env.task, split="train")


def test_every_task_of_a_file_is_drawn():
    arena = "!Arena {t: 5%d, items: []}"
    Path("two.yaml").write_text(f"!ArenaConfig\narenas: {{0: {arena % 0}, 1: {arena % 1}}}")
    environment = tiltyard.grpo_environment("two.yaml")()
    drawn = Counter(environment.reset(seed=seed) and environment.env.task.name for seed in range(4))
    assert list(drawn.values()) == [2, 2]


def test_a_second_world_is_refused(corridors):
    with pytest.raises(tiltyard.InputError, match=r"not of (corridor|zelda)"):
        tiltyard.grpo_environment(["corridor:pits", "zelda:locks"])


def test_a_picture_comes_as_a_content_block():
    image, text = tiltyard.grpo_environment("zelda:locks", pictures=True)().look()
    assert image["image"].mode == "RGB" and text["type"] == "text"


def save_tiny_model(folder):
    """A random model, which says little but `walk` and `jump`, since each call is one token."""
    import torch
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast, Qwen3Config, Qwen3ForCausalLM
    from trl.chat_template_utils import qwen3_chat_template

    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    inner = Tokenizer(models.BPE({letter: n for n, letter in enumerate(letters)}, []))
    inner.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    inner.decoder = decoders.ByteLevel()
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=inner, eos_token="<|im_end|>", pad_token="<pad>"
    )
    tokenizer.add_tokens(calls := [CALL.format("walk"), CALL.format("jump")])
    tokenizer.chat_template = qwen3_chat_template
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "head_dim": 8, "num_hidden_layers": 1}
    heads = {"num_attention_heads": 1, "num_key_value_heads": 1}
    model = Qwen3ForCausalLM(Qwen3Config(vocab_size=len(tokenizer), **sizes, **heads))
    with torch.no_grad():
        model.model.embed_tokens.weight[:, 0] = 1
        model.lm_head.weight[tokenizer.convert_tokens_to_ids([*calls, tokenizer.eos_token]), 0] = 4
    for part in model, tokenizer:
        part.save_pretrained(folder)


def test_the_manuals_trainer_takes_steps(example, corridor, monkeypatch, request):
    if find_spec("trl") is None:
        unavailable("trl is not installed")
    import torch

    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(1)  # more only wait for each other
    for name in "HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY":
        monkeypatch.setattr(f"huggingface_hub.constants.{name}", True)
    monkeypatch.setenv("TRL_EXPERIMENTAL_SILENCE", "1")
    save_tiny_model("Qwen/Qwen3-0.6B")
    code = example("TRL", "python").replace("max_steps=500", QUICK)
    code = code.replace('"zelda:locks", difficulty="1-3"', '"corridor:pits", difficulty=1')
    exec(code, names := {})
    trainer = names["trainer"]
    steps = trainer.state.log_history[:3]
    assert all(
        each["tools/call_frequency"] > 0 == each["tools/failure_frequency"] for each in steps
    )
    assert any(0 < each["reward"] < 1 and each["grad_norm"] > 0 for each in steps)
    seeds = [each.env.seed for each in trainer.environments]
    assert seeds == [seeds[0]] * 4 + [seeds[4]] * 4 and seeds[0] != seeds[4]


@pytest.mark.parametrize("world", ["arena", "household", "mario", "voxel", "zelda"])
def test_transformers_reads_each_worlds_tools_from_the_methods(world):
    if find_spec("transformers") is None:
        unavailable("transformers is not installed")
    from transformers.utils import get_json_schema

    environment = tiltyard.grpo_environment(f"{world}:all", difficulty=1)()
    for tool in (each["function"] for each in environment.env.tools):
        read = get_json_schema(getattr(environment, tool["name"]))["function"]
        assert (read["name"], read["description"]) == (tool["name"], tool["description"])
        assert read["parameters"].get("required", []) == tool["parameters"]["required"]
        for name, schema in tool["parameters"]["properties"].items():
            found = read["parameters"]["properties"][name]
            assert (found["type"], found.get("enum")) == (schema["type"], schema.get("enum"))
            assert found["description"].startswith(schema["description"])
