"""The text views: how the expert does on each family, and how long observations are.

    python benchmarks/text.py [FAMILY...] [--difficulty 5] [--sample 100] [--split test]

Tokens are those of SmolLM2's tokenizer, which spends one on every digit.
"""

import argparse
from time import process_time

import numpy as np
from tokenizers import Tokenizer

import tiltyard
from tiltyard.tasks._families import all_families, named_families

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
SEED = 19


def expert_episode(task: tiltyard.Task) -> tuple[bool, list[str]]:
    env = tiltyard.TextEnv(task)
    texts, expert = [env.reset()], env.view.expert()
    while expert and not env.done:
        texts.append(env.call(*expert.act(texts[-1])))
    return env.passed, texts


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("families", nargs="*")
    parser.add_argument("--difficulty", default="5")
    parser.add_argument("--sample", type=int, default=100)
    parser.add_argument("--split", default="test")
    settings = vars(parser.parse_args())
    chosen = [family for name in settings.pop("families") for family in named_families(name)]
    tokenizer = Tokenizer.from_pretrained(TOKENIZER)
    print(f"{'':<22}{'Passed':>8}{'Calls, 90%':>12}{'First':>8}{'Later':>8}{'CPU ms':>8}")
    for family in chosen or all_families():
        tasks = tiltyard.load_tasks(family, seed=SEED, **settings)
        expert_episode(tasks[0])  # compiles
        start = process_time()
        passed, texts = zip(*map(expert_episode, tasks), strict=True)
        cost_ms = 1000 * (process_time() - start) / len(tasks)
        tokens = [[len(each.ids) for each in tokenizer.encode_batch(own)] for own in texts]
        calls = np.quantile([len(own) - 1 for own in texts], 0.9, method="higher")
        first, later = max(own[0] for own in tokens), max(max(own[1:], default=0) for own in tokens)
        row = f"{np.mean(passed):>8.0%}{calls:>12}{first:>8}{later:>8}{cost_ms:>8.0f}"
        print(f"{family.name:<22}{row}", flush=True)


if __name__ == "__main__":
    main()
