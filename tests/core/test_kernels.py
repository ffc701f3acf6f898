import os
import subprocess
import sys

KERNEL = """
from tiltyard.core._kernels import kernel
from sample.numbers import ANSWER

@kernel
def answer():
    return ANSWER

print(answer(), sum(answer.stats.cache_hits.values()))
"""


def run_kernel(folder, answer, cache):
    """Return the kernel's result, and whether it came from the cache."""
    (folder / "sample").mkdir(exist_ok=True)
    if not (folder / "sample/rules.py").exists():
        (folder / "sample/rules.py").write_text(KERNEL)
    (folder / "sample/numbers.py").write_text(f"ANSWER = {answer}")
    command = [sys.executable, "-B", "-c", "import sample.rules"]
    env = os.environ | {"TILTYARD_CACHE_DIR": str(cache)}
    return subprocess.check_output(command, cwd=folder, env=env, text=True).split()


def test_the_cache_is_used_until_an_imported_constant_changes(tmp_path):
    results = [run_kernel(tmp_path, answer, tmp_path / "cache") for answer in (1, 1, 2)]
    assert results == [["1", "0"], ["1", "1"], ["2", "0"]]


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    assert run_kernel(tmp_path, 1, tmp_path / "file") == ["1", "0"]
