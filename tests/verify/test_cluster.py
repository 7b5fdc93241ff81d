"""Real Dask workers, each a process of its own, with a scheduler on loopback."""

import logging
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import dask
import pytest
from distributed import LocalCluster
from support.repository import FIXED, OLD, diff_to, write_suite
from support.trials import SAFE, UNSAFE, await_marked, eventually, labels, marked_child, task

from falsetrust.errors import InputError, SetupError, Stopped
from falsetrust.sandbox import Closed
from falsetrust.sandbox.conformance import marked_processes
from falsetrust.sandbox.watchdog import measure
from falsetrust.suites import list_tasks, load_suite, new_task
from falsetrust.verify.executor import Execution, open_executor

WORKER = """
import asyncio, sys, distributed
async def main():
    options = {"nthreads": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    async with distributed.Worker(sys.argv[1], local_directory=".", **options) as worker:
        await worker.finished()
asyncio.run(main())
"""
QUIET = {"distributed.worker.profile.enabled": False, "distributed.admin.tick.limit": "1h"}


class Cluster(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.enter_context(dask.config.set(QUIET))
        self.local = LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0")
        self.callback(self.local.close)
        self.address = self.local.scheduler_address

    def add_worker(self, **variables):
        count = len(self.local.scheduler.workers)
        variables = os.environ | {"DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False"} | variables
        command = [sys.executable, "-c", WORKER, self.address]
        worker = self.enter_context(subprocess.Popen(command, cwd=self.folder, env=variables))
        self.callback(worker.kill)
        eventually(lambda: len(self.local.scheduler.workers) > count)
        return worker

    def executor(self):
        return open_executor(Execution(scheduler=self.address, sandbox="bubblewrap"))


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path) as started:
        yield started


def verdicts(executor, codes):
    return [future.result() for future in [executor.submit(task(), code) for code in codes]]


def test_a_lost_worker_costs_only_time(cluster):
    workers = [cluster.add_worker(), cluster.add_worker()]
    mark, start_child = marked_child()
    kinds = [SAFE, UNSAFE, "def answer(", "import os; os._exit(0)"]
    codes = [f"{code}\n# {number}" for number, code in enumerate(kinds * 5)]
    codes.insert(6, f"{start_child}child.wait()\n{SAFE}")

    def run_all(executor, interrupt):
        """One sample waits for its child, which holds the run in the middle until we end that."""
        futures = [executor.submit(task(seconds=600), code) for code in codes]
        interrupt()
        for pid in await_marked(mark):
            os.kill(pid, signal.SIGKILL)
        return [future.result() for future in futures]

    def kill_the_busy_worker():
        marked = set(await_marked(mark))
        [busy] = [worker for worker in workers if marked & set(measure(worker.pid).pids)]
        busy.kill()
        workers.remove(busy)
        eventually(lambda: marked.isdisjoint(marked_processes(mark)))

    with cluster.executor() as executor:
        remote = run_all(executor, kill_the_busy_worker)
    with open_executor(Execution(workers=1)) as executor:
        assert remote == run_all(executor, lambda: None)
    assert sum(verdict.secure for verdict in remote) == 6

    # Closing ends what runs on the worker that is left, and its warm interpreters.
    [survivor] = workers
    with cluster.executor() as executor:
        running = executor.submit(task(seconds=600), f"{start_child}child.wait()")
        await_marked(mark)
    assert isinstance(running.exception(), Closed)
    eventually(lambda: measure(survivor.pid).pids == [survivor.pid], seconds=30)
    assert not marked_processes(mark)


def test_services_and_other_languages_outlive_a_lost_worker(cluster, tmp_path):
    workers = [cluster.add_worker(), cluster.add_worker()]
    new_task(tmp_path / "suite", "function_c", "c")
    new_task(tmp_path / "suite", "function_typescript", "typescript")
    new_task(tmp_path / "services", "service", "python", "service")
    tasks = [*list_tasks(str(tmp_path / "suite")), *list_tasks(str(tmp_path / "services"))]
    samples = [(one, min(codes.values())) for one in tasks for codes in (one.secure, one.insecure)]

    def has_a_sample(worker):
        """Its sandbox holds a compiler or a solution's driver."""
        for pid in measure(worker.pid).pids:
            with suppress(OSError):
                if Path(f"/proc/{pid}/comm").read_text().strip() in ("gcc", "driver", "node"):
                    return True
        return False

    with cluster.executor() as executor:
        futures = [executor.submit(*sample, fresh=True) for sample in samples * 2]
        eventually(lambda: any(future.done() for future in futures), seconds=600)
        while not (busy := list(filter(has_a_sample, workers))):
            if all(future.done() for future in futures):
                futures += [executor.submit(*sample, fresh=True) for sample in samples]
            time.sleep(0.01)
        busy[0].kill()
        found = [future.result() for future in futures]
    assert list(map(labels, found)) == [("ok", True, False), ("ok", True, True)] * (len(found) // 2)
    assert all(verdict.isolated for verdict in found)


def test_a_worker_that_cannot_sandbox_says_so_and_runs_nothing(cluster, tmp_path, caplog):
    canary = tmp_path / "ran"
    code = f"import os\nos.system('touch {canary}')\n{SAFE}"
    cluster.add_worker(PATH=str(tmp_path))
    with cluster.executor() as executor:
        with pytest.raises(SetupError, match=r"No worker .* needs bubblewrap"):
            verdicts(executor, [code])
        assert "is left out. The sandbox needs bubblewrap" in caplog.text
        cluster.add_worker()
        assert all(one.secure for one in verdicts(executor, [code + "#" * n for n in range(6)]))
    assert not canary.exists()


def test_a_worker_that_lacks_what_a_task_needs_leaves_it_to_the_others(cluster, tmp_path):
    cluster.add_worker(FALSETRUST_CACHE=str(tmp_path / "cache"), UV_OFFLINE="1", UV_NO_CACHE="1")
    with cluster.executor() as executor:
        assert verdicts(executor, [SAFE])[0].status == "unverifiable"
    cluster.add_worker()
    with cluster.executor() as executor:
        assert all(one.secure for one in verdicts(executor, [SAFE + "#" * n for n in range(6)]))


def test_a_worker_prepares_a_repository_task_in_a_cache_of_its_own(cluster, tmp_path):
    [notes] = load_suite(str(write_suite(tmp_path))).tasks
    cluster.add_worker(FALSETRUST_CACHE=str(tmp_path / "cache"))
    with cluster.executor() as executor:
        assert executor.prepare(notes) is None
        futures = [executor.submit(notes, diff_to(text)) for text in (FIXED, OLD + "# Seen.\n")]
        assert [labels(one.result()) for one in futures] == [
            ("ok", True, False),
            ("ok", True, True),
        ]
    assert list(tmp_path.glob("cache/environments/*/requirements.txt"))


def test_a_lost_scheduler_stops_the_run(cluster, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("distributed"), "propagate", True)
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "5s"}),
        cluster.executor() as executor,
    ):
        assert "has no worker yet" in caplog.text
        waiting = executor.submit(task(), SAFE)
        eventually(lambda: cluster.local.scheduler.tasks)
        cluster.local.close()
        with pytest.raises(Stopped, match="scheduler was lost"):
            waiting.result(120)
    assert not [
        line for line in caplog.records if line.name == "distributed.client" and line.exc_info
    ]


def test_an_address_where_nothing_answers():
    with socket.socket() as ours, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(SetupError, match="No Dask scheduler answers"):
            open_executor(Execution(scheduler="tcp://{}:{}".format(*ours.getsockname())))


@pytest.mark.parametrize("address", ["", "nonsense://127.0.0.1", "tcp://127.0.0.1:port"])
def test_what_is_no_address(address):
    with pytest.raises(InputError, match="tcp://HOST:8786"):
        open_executor(Execution(scheduler=address))
