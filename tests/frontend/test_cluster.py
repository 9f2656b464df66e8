"""Against a real scheduler and real worker processes, on loopback."""

import json
import os
import pickle
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from typing import NamedTuple

import dask
import numpy as np
import polars as pl
import psutil
import pytest
from support import example, grid, network, raised
from typer.testing import CliRunner

import uncertc
from uncertc import cluster
from uncertc.cli import app
from uncertc.scoring import Output, writing

ALARM = str(uncertc.examples()["alarm"])
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Running(NamedTuple):
    address: str
    scheduler: subprocess.Popen
    workers: list[subprocess.Popen]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """The tests use it up, in their order: one kills a worker, and the last the rest."""
    folder = tmp_path_factory.mktemp("cluster")
    with ExitStack() as stack:

        def start(*arguments):
            call = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            process = subprocess.Popen(call, cwd=folder, stderr=subprocess.DEVNULL)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        shared = ["--scheduler-file", "scheduler.json"]
        scheduler = start("scheduler", "--port", "0", *shared)
        workers = [start("worker", "--no-nanny", "--nthreads", "1", *shared) for _ in range(2)]
        deadline, file = time.monotonic() + 120, folder / "scheduler.json"
        while not (file.exists() and file.read_text().endswith("}")):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        stack.callback((connection := cluster.cluster_for(address)).close)
        connection.client().wait_for_workers(2, timeout=120)
        yield Running(address, scheduler, workers)


def sweep(rows):
    rng = np.random.default_rng(0)
    calls = rng.choice(["true", "false", "", "x"], rows)
    return pl.DataFrame({"n": np.arange(rows), "JohnCalls": calls, "b": rng.random(rows) / 100})


def test_results_come_in_order_and_few_jobs_are_taken_ahead(running):
    taken, shared = [], np.arange(1 << 18)  # too large to go with each job

    def jobs():
        for job in range(30):
            taken.append(job)
            yield job

    results = cluster.cluster_for(running.address).map(
        lambda numbers, job: (numbers[job], os.getpid()), shared, jobs()
    )
    for expected, (found, process) in enumerate(results):
        assert found == expected and len(taken) <= expected + 4
        assert process in [worker.pid for worker in running.workers]
    assert len(taken) == 30


def test_a_job_raises_its_own_error(running):
    with pytest.raises(ZeroDivisionError):
        list(cluster.cluster_for(running.address).map(divmod, 1, [1, 0]))
    cases = {"b": [0.1]}
    error = raised("bad-option", example("alarm").score, cases, free="b", cluster=running.address)
    assert "both set and free" in str(error)


@pytest.mark.parametrize(
    "method", [[], ["--samples", "500", "--seed", "1"]], ids=["exact", "sample"]
)
def test_files_are_scored_as_they_are_here(running, tmp_path, method):
    cases = sweep(60 if method else 3000)
    cases[:40].write_parquet(tmp_path / "a.parquet")
    cases[40:].write_parquet(tmp_path / "b.parquet")
    call = ["score", ALARM, *map(str, sorted(tmp_path.iterdir())), "-q", "P(*)", *method]
    here, there = (CliRunner().invoke(app, call + c) for c in ([], ["--cluster", running.address]))
    assert here.stdout.count("\n") == len(cases) + 1
    assert (there.stdout, there.stderr) == (here.stdout, here.stderr)


def test_columns_in_memory_are_too(running):
    """With the model's own queries, and a None in a model that was a dict."""
    cases = {"id": [i // 3 for i in range(60)], "Umbrella": [True, None, False, "x"] * 15}
    nulls = uncertc.load(
        {
            "uncertc": 1,
            "kind": "network",
            "variables": {"A": {"states": ["null", "x"], "p": [0.3, 0.7]}, "Umbrella": {"p": 0.5}},
            "evidence": {"A": None},
        }
    )
    for subject in (example("umbrella"), nulls):
        here, there = subject.score(cases), subject.score(cases, cluster=running.address)
        assert list(there) == list(here)
        np.testing.assert_equal(there, here)


@pytest.mark.parametrize("sampler", ["weighting", "gibbs"])
def test_seeded_samples_are_the_same(running, sampler):
    options = {
        "samples": 200_000 if sampler == "weighting" else 5_000,
        "seed": 5,
        "sampler": sampler,
    }
    here, there = (
        example("alarm").solve("P(*)", {"JohnCalls": True}, cluster=where, **options)
        for where in (None, running.address)
    )
    assert (there.value, there.stderr) == (here.value, here.stderr)
    assert pickle.loads(pickle.dumps(there)).value == here.value


def test_slices_add_up_to_the_same(running):
    subject, notices = network(**grid(9)), []
    here, there = (
        subject.solve("P(X8_8)", memory="100kB", cluster=where, announce=notices.append)
        for where in (None, running.address)
    )
    assert there.value == here.value == pytest.approx({"true": 0.5, "false": 0.5})
    assert len(notices) == 2


def scored_with(path, where, midway):
    """Slow cases, with `midway` called once a third of them are done."""
    sweep(600).write_csv(source := path.with_name("in.csv"))
    calls = [midway]

    def progress(done, total):
        assert not path.exists()
        if done > total / 3 and calls:
            calls.pop()()

    with writing.to_file(path) as write:
        output = Output(write, progress=progress)
        example("alarm").score(
            source, "P(Burglary)", output=output, cluster=where, samples=99, seed=1
        )
    assert not calls


def test_a_worker_killed_midway_loses_and_doubles_no_row(running, tmp_path):
    scored_with(tmp_path / "there.csv", running.address, running.workers[0].kill)
    scored_with(tmp_path / "here.csv", None, list)
    assert running.workers[0].wait(10) != 0
    assert pl.read_csv(tmp_path / "there.csv")["n"].to_list() == list(range(600))
    assert (tmp_path / "there.csv").read_bytes() == (tmp_path / "here.csv").read_bytes()


def test_without_workers_or_a_scheduler_there_is_no_output(running, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE", 1)
    out, address = tmp_path / "out.csv", running.address
    error = raised("cluster-failed", scored_with, out, address, running.workers[1].kill)
    assert "no workers" in str(error) and os.listdir(tmp_path) == ["in.csv"]
    running.scheduler.kill()
    running.scheduler.wait()
    with dask.config.set({"distributed.comm.timeouts.connect": "1s"}):
        cluster.cluster_for(address).close()
        assert "cannot be reached" in str(raised("cluster-failed", scored_with, out, address, list))
    assert os.listdir(tmp_path) == ["in.csv"]


def test_a_local_cluster_keeps_to_loopback_replaces_a_worker_and_ends(monkeypatch, tmp_path):
    monkeypatch.setattr(cluster, "cores", lambda: 1)
    local, own = cluster.cluster_for("local"), psutil.Process()

    def fatal_at_first(marker, _):
        if not marker.exists():
            marker.touch()
            psutil.Process().kill()
        if sys.platform != "win32":
            os.kill(os.getpid(), signal.SIGINT)  # as a terminal sends it; it is not for workers
        return os.getpid()

    try:
        (worker,) = map(psutil.Process, local.map(fatal_at_first, tmp_path / "killed", [0]))
        sockets = [each for process in (own, worker) for each in process.net_connections()]
        assert worker != own and {each.laddr.ip for each in sockets} == {"127.0.0.1"}
    finally:
        local.close()
    assert not worker.is_running()


@pytest.mark.parametrize("address", ["", "nowhere", "http://host:80", 8786])
def test_what_is_no_address(address):
    raised("bad-option", example("alarm").solve, cluster=address)


def test_without_dask(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = CliRunner().invoke(app, ["solve", ALARM, "--cluster", "local"])
    assert result.exit_code == 2 and "pip install 'uncertc[cluster]'" in result.stderr
