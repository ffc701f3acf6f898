"""Whole `tiltyard levels evolve` commands, start-up and the page included.

    python benchmarks/levels.py [SCHEME...]

Times are CPU seconds, with the kernels already compiled.
"""

import json
import resource
import subprocess
import sys
import tempfile

EVALUATIONS = 5000
# Each scheme's game, and what CPPN2GAN evaluates per CPU second there.
SCHEMES = {
    "sum-dsl": ("mario", "30 to 40"),
    "distinct-asad": ("mario", "23 to 36"),
    "wwr": ("zelda", "not measured"),
    "distinct-btr": ("zelda", "5 to 11"),
}


def main() -> None:
    print("| Scheme | direct | cppn | hybrid | CPPN2GAN |\n|---|---|---|---|---|")
    for scheme in sys.argv[1:] or SCHEMES:
        game, baseline = SCHEMES[scheme]
        evolve(game, scheme, "hybrid", 110)  # compiles
        rates = [evolve(game, scheme, name, EVALUATIONS) for name in ("direct", "cppn", "hybrid")]
        print(
            f"| `{scheme}` | {' | '.join(f'{rate:.0f}' for rate in rates)} | {baseline} |",
            flush=True,
        )


def evolve(game: str, scheme: str, encoding: str, evaluations: int) -> float:
    """Return the evaluations per CPU second."""
    command = [sys.executable, "-m", "tiltyard", "levels", "evolve", game, "--json"]
    command += ["--no-corrected"]  # as CPPN2GAN, whose speed it is compared with
    command += ["--scheme", scheme, "--encoding", encoding, "--evals", str(evaluations)]
    with tempfile.TemporaryDirectory() as folder:
        before = cpu_s()
        done = subprocess.run([*command, "-o", folder], capture_output=True, check=True)
        return json.loads(done.stdout.splitlines()[-1])["evaluations"] / (cpu_s() - before)


def cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    main()
