"""Proofs for episodes that a run was given and did not play: imported or recorded ones."""

from collections.abc import Callable, Container
from contextlib import closing

from tiltyard.evaluation._runs.entries import entry_task
from tiltyard.evaluation._runs.jobs import ProofJob, RunWorker, blank_proof
from tiltyard.evaluation._store.records import EpisodeRecord, Proof
from tiltyard.evaluation._store.store import Store
from tiltyard.runtime._executor import Workers, execute


def add_given_episode(store: Store, task_id: str, episode: EpisodeRecord) -> None:
    """Add an episode, with a blank proof until the prover has had its turn."""
    if not store.has_final_proof(episode.instance):
        blank = blank_proof(task_id, episode.instance, episode.seed, episode.options)
        store.add_proof(blank, is_final=False)
    store.add_episode(episode)


def proof_jobs(store: Store, agents: Container[str]) -> list[ProofJob]:
    """Return a job for each instance that has episodes of these agents and no final proof."""
    jobs: dict[str, ProofJob] = {}
    for entry in store.entries():
        task = None
        for episode in list(store.episodes(entry=entry.name, with_actions=False)):
            is_open = episode.agent in agents and episode.instance not in jobs
            if is_open and not store.has_final_proof(episode.instance):
                task = task or entry_task(store, entry)
                jobs[episode.instance] = ProofJob(
                    task=task, instance=episode.instance, seed=episode.seed, options=episode.options
                )
    return list(jobs.values())


def prove(
    store: Store,
    jobs: list[ProofJob],
    on_proof: Callable[[], None],
    *,
    proves: bool,
    workers: Workers,
) -> list[str]:
    """Store each proof as it comes. Return the faults of worlds, whose jobs are left undone."""
    settings = store.about()["settings"]
    proves = proves and settings["prove"]
    worker = RunWorker(players={}, prove=proves, budget=settings["budget"])
    faults = []
    with closing(execute(worker, jobs, workers=workers if jobs else 1)) as results:
        for result in results:
            if isinstance(result, Proof):
                # Without the prover it is not final, so that a later command can prove it.
                store.add_proof(result, is_final=proves)
            else:
                faults.append(str(result))
            on_proof()
    return faults
