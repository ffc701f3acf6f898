import zipfile

import numpy as np
import pytest

from tiltyard.core import _weights
from tiltyard.core._errors import InputError
from tiltyard.core._weights import load_arrays, save_arrays

ARRAYS = {"net.0/weight": np.arange(6, dtype=np.float16).reshape(2, 3), "step": np.array(7)}


@pytest.fixture
def saved(tmp_path):
    save_arrays(tmp_path / "model.npz", "toy model", ARRAYS, {"words": ["é"]})
    return tmp_path / "model.npz"


def assert_intact(arrays, about):
    assert about == {"words": ["é"]}
    for name, array in arrays.items():
        np.testing.assert_array_equal(array, ARRAYS[name], strict=True)


def test_arrays_come_back_and_numpy_reads_them_too(saved):
    arrays, about = load_arrays(saved, "toy model")
    assert list(arrays) == list(ARRAYS)
    assert_intact(arrays, about)
    with np.load(saved) as plain:
        assert plain["step"] == 7


def test_the_same_content_gives_the_same_bytes(saved):
    before = saved.read_bytes()
    save_arrays(saved, "toy model", *load_arrays(saved, "toy model"))
    assert saved.read_bytes() == before


def test_another_kind_is_named_and_never_replaced(saved):
    with pytest.raises(InputError, match="holds a toy model, not a mario generator"):
        load_arrays(saved, "mario generator")
    with pytest.raises(InputError, match="there already"):
        save_arrays(saved, "mario generator", {}, {})
    assert_intact(*load_arrays(saved, "toy model"))


def test_a_file_cut_anywhere_says_so(saved):
    whole = saved.read_bytes()
    for length in range(0, len(whole), 7):
        saved.write_bytes(whole[:length])
        with pytest.raises(InputError, match="cut off"):
            load_arrays(saved, "toy model")


def test_a_changed_weight_is_noticed(saved):
    weights = ARRAYS["net.0/weight"].tobytes()
    saved.write_bytes(saved.read_bytes().replace(weights, weights[::-1]))
    with pytest.raises(InputError, match="damaged"):
        load_arrays(saved, "toy model")


def test_other_files_are_refused(tmp_path):
    np.savez(tmp_path / "plain.npz", x=np.zeros(3))
    (tmp_path / "model.pth").write_bytes(b"\x80\x02pickle")
    for name in ("plain.npz", "model.pth"):
        with pytest.raises(InputError, match="is not a toy model"):
            load_arrays(tmp_path / name, "toy model")
    with pytest.raises(InputError, match="no such file"):
        load_arrays(tmp_path / "absent.npz", "toy model")


def test_pickled_members_are_not_loaded(saved):
    with zipfile.ZipFile(saved, "a") as archive, archive.open("objects.npy", "w") as member:
        np.save(member, np.array([{}], dtype=object))
    with pytest.raises(InputError, match="damaged"):
        load_arrays(saved, "toy model")


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("FORMAT", 0, "has format 1"),
        ("MAX_ARRAYS", 1, "limit"),
    ],
)
def test_later_formats_and_oversized_files_are_refused(saved, monkeypatch, name, value, message):
    monkeypatch.setattr(_weights, name, value)
    with pytest.raises(InputError, match=message):
        load_arrays(saved, "toy model")


def test_only_a_compressed_file_can_unpack_to_too_much(saved, monkeypatch):
    monkeypatch.setattr(_weights, "MAX_UNPACKED_BYTES", 99)
    assert load_arrays(saved, "toy model")[0]
    with zipfile.ZipFile(saved, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros.npy", bytes(100_000))
    with pytest.raises(InputError, match="limit"):
        load_arrays(saved, "toy model")
