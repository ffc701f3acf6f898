import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays

from tiltyard.core._errors import InputError
from tiltyard.core._weights import load_arrays, save_arrays
from tiltyard.levels._gan.samples import read_samples
from tiltyard.levels._gan.training import sample_generator, tile_shares
from tiltyard.levels._generator import GAMES, SHIPPED, load_generator


@pytest.fixture(scope="module", params=list(GAMES))
def generator(request):
    return load_generator(request.param)


def latents(generator, *shape):
    return np.random.default_rng(5).uniform(-1, 1, (*shape, generator.latent_size))


def test_a_sample_depends_on_neither_its_batch_nor_threads(generator):
    batch = latents(generator, 60)
    together = generator.decode(batch)
    assert together.dtype == np.uint8 and together.shape == (60, *GAMES[generator.game].shape)
    with ThreadPoolExecutor(4) as threads:
        assert (list(threads.map(generator.decode, batch)) == together).all()
    assert (generator.decode(np.asfortranarray(batch[::-1])) == together[::-1]).all()
    assert (generator.decode(batch.reshape(6, 10, -1))[1] == together[10:20]).all()
    assert generator.decode(batch[:0]).shape == (0, *together.shape[1:])


def test_only_a_latents_direction_counts(generator):
    batch = latents(generator, 20)
    for scale in (2.0**-900, 4, 2.0**900):
        assert (generator.decode(batch * scale) == generator.decode(batch)).all()
    wild, tame = np.ones((2, generator.latent_size))
    wild[:3], tame[:] = (np.nan, np.inf, -np.inf), 0
    tame[1:3] = 1, -1
    assert (generator.decode(wild) == generator.decode(tame)).all()
    assert np.isnan(wild[0])  # the caller's genes are left alone


@given(arrays(np.float64, (2, 10)))
def test_any_latent_gives_a_walled_room(batch):
    rooms = load_generator("zelda").decode(batch)
    assert rooms.max() < 3 and np.mean(rooms[:, 0] == 1) > 0.9


def test_latents_of_another_size_are_refused(generator):
    with pytest.raises(ValueError, match="shape"):
        generator.decode(np.zeros((2, 7)))


def test_shipped_generators_are_small_and_varied(generator):
    assert (SHIPPED / f"{generator.game}.npz").stat().st_size < 3_000_000
    assert sample_generator(generator, 7)[1] >= {"mario": 450, "zelda": 300}[generator.game]


def test_shipped_generators_use_tiles_as_their_data_does(generator, shared):
    folder = {"mario": "mario13/overworld", "zelda": "vglc/zelda"}[generator.game]
    real = read_samples(generator.game, [shared / "levels" / folder]).classes
    expected = pytest.approx(tile_shares(generator.game, real), rel=0.2, abs=0.003)
    assert tile_shares(generator.game, sample_generator(generator, 7)[0]) == expected


def test_wrong_and_cut_off_weights(tmp_path):
    with pytest.raises(InputError, match="holds a zelda generator, not a mario generator"):
        load_generator("mario", SHIPPED / "zelda.npz")
    with pytest.raises(InputError, match="Did you mean 'mario'"):
        load_generator("maro")
    (tmp_path / "generator.npz").write_bytes((SHIPPED / "mario.npz").read_bytes()[:-100])
    with pytest.raises(InputError, match="cut off"):
        load_generator("mario", tmp_path)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("weight0", lambda weight: weight[:, :1]),
        ("weight1", lambda weight: weight[1:]),
        ("weight2", lambda weight: weight[:, :3]),
        ("weight3", lambda weight: weight * np.nan),
        ("weight3", lambda weight: weight.astype(float)),
        ("bias1", lambda bias: bias[1:]),
        ("bias2", lambda bias: bias[0]),
    ],
)
def test_weights_that_do_not_fit_never_reach_the_kernel(tmp_path, name, change):
    weights, _ = load_arrays(SHIPPED / "mario.npz", "mario generator")
    save_arrays(
        tmp_path / "odd.npz", "mario generator", weights | {name: change(weights[name])}, {}
    )
    with pytest.raises(InputError, match="not those of a mario generator"):
        load_generator("mario", tmp_path / "odd.npz")


def test_decoding_needs_no_torch():
    code = """import sys
sys.modules["torch"] = None
from tiltyard.levels._generator import load_generator
print(load_generator("mario").decode([1, 2, 3, 4, 5]).shape)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "(14, 28)\n"
