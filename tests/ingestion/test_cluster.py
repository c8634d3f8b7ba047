"""A real Dask scheduler and two worker processes, on the loopback interface."""

import subprocess
import sys
from contextlib import ExitStack

import pytest

from support.interrupted_loads import create_release_files
from support.structures import build_peptide_pdb

pytestmark = pytest.mark.external


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    import distributed

    scheduler_file = tmp_path_factory.mktemp("cluster") / "scheduler.json"
    common_options = ["--scheduler-file", scheduler_file, "--host", "127.0.0.1", "--no-dashboard"]
    common_options += ["--dashboard-address", "127.0.0.1:0"]
    commands = [["scheduler", "--port", "0"], *[["worker", "--nthreads", "1", "--no-nanny"]] * 2]
    with ExitStack() as stack:
        processes = []
        for command in commands:
            arguments = [sys.executable, "-m", "dask", *command, *common_options]
            processes.append(stack.enter_context(subprocess.Popen(arguments, stderr=subprocess.DEVNULL)))
            stack.callback(processes[-1].kill)
        with distributed.Client(scheduler_file=scheduler_file, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        yield address, processes[1:]


@pytest.mark.parametrize("kills_worker", [False, True])
def test_cluster_gives_same_release(
    db, write_file, entry_directory, expected_release, cluster, tmp_path, monkeypatch, kills_worker
):
    address, workers = cluster
    monkeypatch.setattr("triasa.batch.measurement._BATCH_FILES", 3)

    def on_progress(done_count, total_count):
        if kills_worker and done_count == 100:
            workers[0].kill()

    uncounted_path = write_file("nmr.pdb", build_peptide_pdb("AGA", method="SOLUTION NMR"))
    summary = db.ingest([entry_directory, uncounted_path], scheduler=address, progress=on_progress)
    assert (summary.loaded, summary.failed) == (301, [])
    assert (workers[0].poll() is not None) == kills_worker
    assert create_release_files(db, tmp_path / "release") == expected_release
