import json
import random
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from support import unavailable

from tiltyard.builder._language.confidence import Evidence

if not find_spec("torch"):
    unavailable("PyTorch is not installed")

import torch

from tiltyard.builder._language.features import EditState, legal_moves
from tiltyard.builder._language.grammar.reading import analyse
from tiltyard.builder._language.network import KIND, Architecture, EditNetwork, softmax
from tiltyard.builder._language.predictors import SHIPPED_MODEL, load_predictor
from tiltyard.builder._language.t5 import apply_commands, write_commands
from tiltyard.builder._language.text import split_words
from tiltyard.builder._language.training import batches, t5, trainer
from tiltyard.builder._language.training.batches import EncodedExample, encode, stack
from tiltyard.builder._language.training.examples import Example, augment, order_edits
from tiltyard.builder._language.training.model import EditTransformer
from tiltyard.builder._language.training.optimiser import MuonAdamW
from tiltyard.builder._language.training.synthetic.instructions import synthesise
from tiltyard.builder._language.training.trainer import hold_out
from tiltyard.cli._main import main
from tiltyard.core._errors import InputError
from tiltyard.core._identity import hash_text
from tiltyard.core._weights import Checkpoint, load_arrays
from tiltyard.runtime._output import open_output
from tiltyard.worlds.voxel._grid import to_grid
from tiltyard.worlds.voxel._rows import parse_row

CPU = torch.device("cpu")
RECORDS = [
    {
        "instruction": "put a red block on the blue block",
        "structure": f"C{x}",
        "start": [[x, -1, z, 1]],
        "target": [[x, -1, z, 1], [x, 0, z, 3]],
    }
    for x in range(5)
    for z in range(2)
]
ROWS = [parse_row(record) for record in RECORDS]


class StoppedError(Exception):
    pass


def run_job(train, rows, output, stop=None, **settings):
    """Return the step at which the training began."""
    began = []

    def on_step(done, loss):
        if done == stop:
            raise StoppedError

    train(trainer.LanguageJob(rows, output, CPU, began.append, on_step, **settings))
    return began[0]


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr(batches, "BATCH_SIZE", 4)
    monkeypatch.setattr(batches, "_SYNTHETIC_FOR_VOCABULARY", 20)
    monkeypatch.setattr(trainer, "BATCHES_PER_ROUND", 3)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture
def rows_file(tmp_path):
    (tmp_path / "rows.json").write_text(json.dumps(RECORDS))
    return str(tmp_path / "rows.json")


def test_held_out_rows_share_no_structure_with_the_rest():
    kept, held = hold_out(ROWS, 0.45, seed=0)
    assert (len(kept), len(held)) == (6, 4)
    assert {r.extras["structure"] for r in kept}.isdisjoint(r.extras["structure"] for r in held)


def test_varied_examples_stay_true():
    start = {(1, -1, 2): 1, (1, 0, 2): 1, (3, -1, 2): 3}
    for text in (
        "put 2 green blocks north of the red block and remove the westernmost tower",
        "put a green block to the left of the red block",
        "stack 2 green blocks in the south east corner",
    ):
        words = split_words(text)
        example = Example(words, start, (analyse(words, start).readings[0].world,))
        varied = [augment(example, random.Random(seed)) for seed in range(12)]
        assert len({(*one.words, *one.start) for one in varied}) > 2
        assert all(
            analyse(one.words, one.start).readings[0].world == one.stages[-1] for one in varied
        )


def test_the_edits_of_an_invented_example_give_its_target():
    rng = random.Random(0)
    for _ in range(200):
        example = synthesise([{}], rng)
        state = EditState(example.words, example.start)
        for edit in order_edits(example, rng).edits:
            state.apply(*edit)
        assert state.world == example.stages[-1]


def test_numpy_and_pytorch_give_an_edit_the_same_chance():
    weights, about = load_arrays(SHIPPED_MODEL, KIND)
    network = EditNetwork(weights, about)
    model = EditTransformer(Architecture(**about["shape"]), len(about["vocabulary"])).eval()
    model.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
    words, start = split_words("remove a block"), {(0, -1, 0): 1, (2, -1, 0): 2}
    example = Example(words, start, ({(2, -1, 0): 2},))
    encoded = encode(example, network.vocabulary, random.Random(0))
    loss = model(EncodedExample(*map(torch.from_numpy, stack([encoded])))).item()

    def probs(cache, state):
        logits = network.logits(cache)
        moves = np.where(legal_moves(cache.cells, start, state.edits)[-1], logits.moves, -np.inf)
        return softmax(np.append(moves, logits.stop))

    cache, state = network.read(words, start), EditState(words, start)
    removal = probs(cache, state)[:-1].reshape(3, -1)[0, -1]
    cache = network.extend(cache, (0, -1, 0), 1, state.apply((0, -1, 0), 0))
    assert loss == pytest.approx(-np.log(removal * probs(cache, state)[-1]), rel=1e-3)


def test_steps_lower_the_loss():
    torch.manual_seed(0)
    vocabulary = batches.choose_vocabulary(ROWS)
    (batch,) = batches.BatchSampler(ROWS, vocabulary).sample(seed=0, size=1)
    model = EditTransformer(Architecture(16, 1, 2, 8, 8), len(vocabulary)).eval()
    optimiser, losses = MuonAdamW(model), []
    for _ in range(25):
        loss = model(EncodedExample(*map(torch.from_numpy, batch)))
        loss.backward()
        optimiser.step(3)
        losses.append(loss.item())
    assert losses[-1] < losses[0] / 2


def test_a_stopped_training_resumes_to_the_same_model(tmp_path):
    settings = {"steps": 8, "hold_out": 0.2, "shape": Architecture(16, 1, 2, 8, 8)}
    whole, parts = tmp_path / "whole.npz", tmp_path / "parts.npz"

    def train(output, rows=ROWS, stop=None):
        return run_job(trainer.train_network, rows, output, stop, **settings)

    train(whole)
    with pytest.raises(StoppedError):
        train(parts, stop=5)
    with pytest.raises(InputError, match="other settings: rows="):
        train(parts, ROWS[1:])
    other = open_output(parts, Checkpoint("other.npz", "other", {}), "training", beside=True)
    with other, pytest.raises(InputError, match="another"):
        train(parts)
    assert train(parts) == 3
    assert parts.read_bytes() == whole.read_bytes()
    assert sorted(tmp_path.iterdir()) == [parts, whole]


def test_the_command_trains_a_model_that_predicts(rows_file, tmp_path, capsys):
    output = tmp_path / "model.npz"
    command = ["voxel", "train-language", rows_file, "--steps", "4", "--hold-out", "20", "--json"]
    assert main([*command, "-o", rows_file]) == 1  # it would overwrite the rows
    assert main([*command, "-o", str(output)]) == 0
    *steps, last = map(json.loads, capsys.readouterr().out.splitlines())
    assert [row["step"] for row in steps] == [1, 2, 3, 4] and last["held_out"]["rows"] == 2
    assert main(["voxel", "predict", rows_file, "--model", str(output)]) == 0


def test_fine_tuning_keeps_what_a_model_knows_and_adds_new_words(rows_file, tmp_path):
    Path(rows_file).write_text(json.dumps([r | {"instruction": "zap a block"} for r in RECORDS]))
    command = ["voxel", "train-language", rows_file, "--steps", "1", "--start-from", "shipped"]
    assert main([*command, "--hold-out", "20", "-o", str(tmp_path / "tuned.npz")]) == 0
    old, new = EditNetwork.load(SHIPPED_MODEL), EditNetwork.load(tmp_path / "tuned.npz")
    assert old.vocabulary.items() < new.vocabulary.items() and "zap" in new.vocabulary
    np.testing.assert_allclose(new.weights["facts"], old.weights["facts"], atol=0.02)
    assert new.about["held_out"]["calibration"].keys() == set(Evidence._fields)


def test_a_finished_model_is_never_replaced(rows_file, tmp_path, capsys):
    output = tmp_path / "model.npz"
    command = ["voxel", "train-language", rows_file, "--steps", "2", "-o", str(output)]
    assert main(command) == 0
    written = output.stat().st_mtime_ns
    assert main([*command, "--steps", "3"]) == 1
    assert "steps=2, not 3" in capsys.readouterr().err
    assert main(command) == 0 and output.stat().st_mtime_ns == written
    assert main([*command, "-o", str(tmp_path / "model.pt")]) == 1


def test_shuffling_colours_leaves_other_words_alone():
    row = parse_row({"instruction": "Reduce the reds, then redo", "target": [[0, -1, 0, "red"]]})
    texts = {t5._recoloured(row, random.Random(seed))[0] for seed in range(9)}
    assert len(texts) > 1
    assert all(text.startswith("Reduce the ") and text.endswith("s, then redo") for text in texts)


def test_t5_commands_give_the_target_and_bad_ones_are_skipped():
    start, target = to_grid([[0, -1, 0, 1], [1, 0, 0, 2]]), to_grid([[0, -1, 0, 3], [-5, 7, 5, 6]])
    commands = f"put pink 1 1 1. put red 11 0 0. {write_commands(start, target)} put red 3"
    assert np.array_equal(apply_commands(commands, start), target)


@pytest.fixture(scope="module")
def flan():
    if not find_spec("transformers"):
        unavailable("transformers is not installed")
    import transformers

    try:
        return transformers.AutoTokenizer.from_pretrained("google/flan-t5-small")
    except OSError:
        unavailable("google/flan-t5-small cannot be downloaded")


def test_flan_t5_is_fine_tuned_and_predicts(flan, rows_file, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("tiltyard.builder._language.t5.MAX_OUTPUT", 8)
    monkeypatch.setattr("tiltyard.builder._language.training.t5.BATCH_SIZE", 1)
    output = tmp_path / "t5"
    command = ["voxel", "train-language", rows_file, "--t5", "google/flan-t5-small", "--json"]
    assert main([*command, "--steps", "2", "-o", str(output)]) == 0
    first, second, _ = map(json.loads, capsys.readouterr().out.splitlines())
    assert 0 < second["loss"] < first["loss"] + 1
    grid, question, _ = load_predictor(output)(ROWS[0].text, ROWS[0].start)
    assert (question is None) == (not np.array_equal(grid, ROWS[0].start))
    (output / "model.safetensors").unlink()  # 300 MB


def test_a_tiny_t5_resumes_in_either_format_and_learns_its_row(flan, tmp_path, monkeypatch):
    import transformers
    from safetensors.numpy import save_file

    torch.manual_seed(0)
    sizes = {"d_model": 16, "d_ff": 16, "d_kv": 8, "num_heads": 1, "num_layers": 1}
    config = transformers.T5Config(**sizes, dropout_rate=0, decoder_start_token_id=0)
    transformers.T5ForConditionalGeneration(config).save_pretrained(tmp_path / "base")
    flan.save_pretrained(tmp_path / "base")
    for name, value in {"LEARNING_RATE": 0.05, "SAVE_EVERY": 20, "BATCH_SIZE": 1}.items():
        monkeypatch.setattr(t5, name, value)
    monkeypatch.setattr(t5, "_recoloured", lambda row, rng: (row.text, row.start, row.target))
    row, base, output = ROWS[2], str(tmp_path / "base"), tmp_path / "tuned"

    def train(steps=45, seed=0, stop=None):
        return run_job(partial(t5.fine_tune, base), [row], output, stop, steps=steps, seed=seed)

    with pytest.raises(StoppedError):
        train(stop=25)
    with pytest.raises(InputError, match="at step 20 already"):
        train(10)
    other = open_output(output, Checkpoint("other.npz", "other", {}), "training", beside=True)
    with other, pytest.raises(InputError, match="another run"):
        train()

    # The checkpoint as release 0.1.0 wrote it.
    checkpoint = tmp_path / "tuned.checkpoint.npz"
    about = {"run": hash_text(json.dumps([1, base, 0, [row.to_json()]])), "done": "20"}
    arrays, _ = load_arrays(checkpoint, t5.CHECKPOINT_KIND)
    save_file(arrays, checkpoint.with_suffix(".safetensors"), about)
    checkpoint.unlink()
    with pytest.raises(InputError, match="other settings"):
        train(seed=1)

    assert train() == 20 and not list(tmp_path.glob("*checkpoint*"))
    assert np.array_equal(load_predictor(output)(row.text, row.start).grid, row.target)
    assert train() == 45
    with pytest.raises(InputError, match="steps=45, not 50"):
        train(50)
