import os
import subprocess
import sys

import pytest

KERNEL = """
from tiltyard.core._kernels import kernel
{imports}

@kernel
def answer():
    return {constant}

print(answer(), sum(answer.stats.cache_hits.values()))
"""


def run_kernel(folder, answer, cache, imports="from sample.numbers import ANSWER"):
    """Return the kernel's result, and whether it came from the cache."""
    (folder / "sample").mkdir(exist_ok=True)
    if not (folder / "sample/rules.py").exists():
        constant = "n.ANSWER" if " as n" in imports else "ANSWER"
        (folder / "sample/rules.py").write_text(KERNEL.format(imports=imports, constant=constant))
    (folder / "sample/numbers.py").write_text(f"ANSWER = {answer}")
    command = [sys.executable, "-B", "-c", "import sample.rules"]
    env = os.environ | {"TILTYARD_CACHE_DIR": str(cache)}
    return subprocess.check_output(command, cwd=folder, env=env, text=True).split()


@pytest.mark.parametrize(
    "imports",
    [
        "from sample.numbers import ANSWER",
        "from . import (\n    numbers as n,\n)",
        "import sample.numbers as n",
    ],
)
def test_the_cache_is_used_until_an_imported_constant_changes(tmp_path, imports):
    results = [run_kernel(tmp_path, answer, tmp_path / "cache", imports) for answer in (1, 1, 2)]
    assert results == [["1", "0"], ["1", "1"], ["2", "0"]]


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    assert run_kernel(tmp_path, 1, tmp_path / "file") == ["1", "0"]
