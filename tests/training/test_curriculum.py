import copy
import pickle
from collections import Counter
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import tiltyard
import tiltyard.envs
from tiltyard import Curriculum, Episode, InputError


def level(run, gap):
    ground = "X" * run + "-" * gap + "XXX"
    return tiltyard.task({"rows": ["-" * len(ground)] * 5 + [ground]}, world="mario")


def in_train(tasks):
    return list(tiltyard.load_tasks(tasks, split="train"))


def play(curriculum, passes, episodes, seed=0):
    """Let a simulated learner play, and return its tasks."""
    rng, tasks = np.random.default_rng(seed), []
    for _ in range(episodes):
        tasks.append(task := curriculum.sample(rng))
        passed = bool(rng.random() < passes(task))
        curriculum.update([Episode(task=task, seed=0, passed=passed, reward=0, steps=50)])
    return tasks


def draws(curriculum, count=2000):
    rng = np.random.default_rng(1)
    return [curriculum.sample(rng) for _ in range(count)]


def difficulty(task):
    return int(task.labels["difficulty"])


def ability(level):
    return lambda task: 1 / (1 + np.exp(2 * (difficulty(task) - level)))


def share(tasks, fits):
    return np.mean([fits(task) for task in tasks])


def test_it_follows_the_difficulty_that_a_learner_passes_half_of_the_time():
    curriculum = Curriculum("mario:gaps")
    assert share(draws(curriculum), lambda task: 2 <= difficulty(task) <= 4) < 0.4
    play(curriculum, ability(3), 1500)
    assert share(draws(curriculum), lambda task: 2 <= difficulty(task) <= 4) > 0.65
    play(curriculum, ability(8), 6000)
    tasks = draws(curriculum)
    assert share(tasks, lambda task: 7 <= difficulty(task) <= 9) > 0.6
    assert set(map(difficulty, tasks)) == set(range(1, 11))


def test_it_predicts_unplayed_tasks_from_their_labels():
    curriculum = Curriculum("mario:gaps")
    play(curriculum, ability(5.5), 1500)
    for task in tiltyard.load_tasks("mario:gaps", sample=12, difficulty="1,2,9,10"):
        assert abs(curriculum.pass_probability(task) - (difficulty(task) < 5)) < 0.2


def test_it_predicts_unplayed_tasks_from_their_features_alone():
    gaps = {level(run, gap): gap for run in range(6, 18) for gap in range(1, 5)}
    by_id = {task.id: gap for task, gap in gaps.items()}
    curriculum = Curriculum(list(gaps))
    play(curriculum, lambda task: by_id[task.id] <= 2, 1000)
    assert curriculum.pass_probability(level(30, 1)) > 0.8
    assert curriculum.pass_probability(level(30, 4)) < 0.2


@pytest.mark.parametrize(
    "source", ["zelda:maze", Path(tiltyard.__file__).parent / "demo/gaps.yaml"]
)
def test_it_never_draws_a_test_task(source):
    tasks = list({task.id: task for task in draws(Curriculum(source, size=40))}.values())
    assert len(tasks) > 5 and len(in_train(tasks)) == len(tasks)


def test_it_skips_what_is_impossible_under_the_environments_options():
    tasks = in_train([level(run, gap) for run in range(3, 7) for gap in (0, 3, 30)])
    sizes = []
    for options in {"physics": "tiles"}, {"physics": "tiles", "jumping": False}:
        rows = tiltyard.check(tasks, env=options)
        left = {t.id for t, row in zip(tasks, rows, strict=True) if row["verdict"] != "impossible"}
        gymnasium.make("tiltyard/Mario-v1", task=(curriculum := Curriculum(tasks)), **options)
        assert {task.id for task in draws(curriculum)} == left
        sizes.append(len(left))
    assert len(tasks) > sizes[0] > sizes[1]


def test_only_impossible_tasks_are_refused():
    with pytest.raises(InputError, match="every task that was drawn is impossible"):
        draws(Curriculum(in_train([level(run, 30) for run in range(4, 8)])))


def test_the_sources_keep_their_weights_when_one_is_endless():
    single = in_train([level(run, 1) for run in range(4, 9)])[0]
    curriculum = Curriculum({single: 3, "mario:gaps": 1}, uniform=1, size=200, steps_per_task=300)
    play(curriculum, lambda task: 1, 1000)
    tasks = draws(curriculum)
    assert share(tasks, lambda task: task.id == single.id) == pytest.approx(0.75, abs=0.1)
    assert len({task.id for task in play(curriculum, lambda task: 1, 2000)}) > 200


@pytest.mark.parametrize("is_vector", [False, True])
def test_an_episode_starts_further_back_along_its_proof_after_each_pass(is_vector):
    task = next(iter(tiltyard.load_tasks("zelda:maze", split="train", difficulty=3, sample=1)))
    solution = tiltyard.check(task)[0]["solution"]
    curriculum, lengths = Curriculum(task, proof_starts=1), []
    make = gymnasium.make_vec if is_vector else gymnasium.make
    env = make("tiltyard/Zelda-v0", task=curriculum)
    for tenths in range(1, 10):
        env.reset(seed=tenths)
        rest = solution[len(solution) * (10 - tenths) // 10 :]
        for action in rest:
            *_, info = env.step([action] if is_vector else action)
        assert np.all(info["passed"])
        lengths.append(len(rest))
    assert len(solution) > lengths[-1] > 5 * lengths[0]


def test_a_saved_curriculum_goes_on_where_it_was(tmp_path):
    curriculum = Curriculum("mario:gaps", difficulty="1-9", size=100)
    play(curriculum, ability(7), 1000)
    curriculum.save(tmp_path / "saved.npz")
    loaded = Curriculum.load(tmp_path / "saved.npz")
    assert {task.id for task in draws(loaded)} <= {task.id for task in draws(curriculum, 50_000)}
    assert share(draws(loaded), lambda task: 6 <= difficulty(task) <= 8) > 0.6
    for twin in copy.deepcopy(curriculum), pickle.loads(pickle.dumps(curriculum)):
        assert draws(twin, 50) == draws(curriculum, 50)


def test_a_saved_curriculum_refuses_other_sources(tmp_path):
    tasks = [level(run, 1) for run in range(4, 12)]
    Curriculum(tasks).save(path := tmp_path / "saved.npz")
    with pytest.raises(InputError, match="were Python objects"):
        Curriculum.load(path)
    with pytest.raises(InputError, match="sources have changed"):
        Curriculum.load(path, [*tasks, "mario:gaps"])
    assert draws(Curriculum.load(path, tasks), 1)[0].id in {task.id for task in tasks}


def test_a_probes_folder_favours_its_weakness_and_the_neighbours(tmp_path, monkeypatch):
    example = Path(__file__).parents[2] / "examples" / "probe"
    template = tmp_path / "signs.yaml"
    template.write_text((example / "signs.yaml").read_text())
    agent = f"{example / 'walkers.py'}:Superstitious"
    rules = [
        row["conditions"] for row in tiltyard.probe(template, agent, tmp_path / "why", budget=400)
    ]
    template.unlink()

    def misses(task):
        return min(
            sum(task.labels[n] not in words for n, words in rule.items()) for rule in rules if rule
        )

    tasks = draws(Curriculum(tmp_path / "why", size=100))
    counts = Counter(min(misses(task), 2) for task in tasks)
    assert counts[0] > 1000 and counts[1] > 200 and counts[2] > 50  # at random, 10, 140 and 1,850
    assert len(in_train(list(set(tasks)))) == len(set(tasks))


def test_a_probe_of_a_family_gives_training_tasks_of_its_weakness(tmp_path):
    rows = tiltyard.probe("mario:all", "heuristic", tmp_path, budget=150, env={"seconds": 30})
    failed = {task.id for task in tiltyard.load_tasks(tmp_path / "failures")}
    assert rows[0]["conditions"] and failed

    def pass_rate(source, name):
        tasks = draws(Curriculum(source), 80)
        assert not failed & {task.id for task in tasks}
        played = tiltyard.run(tasks, "heuristic", tmp_path / name, prove=False, env={"seconds": 30})
        return np.mean([row["passed"] for row in played])

    assert pass_rate(tmp_path, "weak") < pass_rate("mario:all", "usual") - 0.15


@pytest.mark.parametrize(
    ("sources", "keywords", "message"),
    [
        (["zelda:maze", "mario:gaps"], {}, "tasks of mario and zelda"),
        ("zelda:maze", {"uniform": 2}, "uniform is 2"),
        ("zelda:mace", {}, "Did you mean zelda:maze"),
        ([], {}, "empty"),
    ],
)
def test_bad_input_is_named(sources, keywords, message):
    with pytest.raises(InputError, match=message):
        Curriculum(sources, **keywords)


def test_another_worlds_environment_is_refused():
    with pytest.raises(InputError, match="tasks of zelda, not of mario"):
        gymnasium.make("tiltyard/Mario-v1", task=Curriculum("zelda:maze"))


def test_stable_baselines3_trains_on_it(sb3):
    curriculum = Curriculum("zelda:maze", difficulty="1-2", size=16)
    envs = tiltyard.envs.make_sb3_vec("tiltyard/Zelda-v0", 16, task=curriculum, max_episode_steps=8)
    sb3.PPO("MultiInputPolicy", envs, n_steps=32, n_epochs=1, batch_size=512).learn(512)
    assert curriculum.pass_probability(draws(curriculum, 1)[0]) < 0.3
