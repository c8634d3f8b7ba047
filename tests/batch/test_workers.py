import json
import os
import signal
import subprocess
import sys

import pytest

from triasa.batch import workers
from triasa.batch.workers import CRASH_MESSAGE, WorkerPool
from triasa.core.errors import UsageError
from triasa.files.discovery import InputFile

LARGE_FILE_BYTES = 1 << 30

# Has no `if __name__ == "__main__"` guard, like most users' scripts.
POOL_SCRIPT = """
import json, os, sys, threading
print("started", flush=True)
from triasa.batch.workers import WorkerPool
from triasa.files.discovery import InputFile

if sys.argv[1] == "threads":
    threading.Thread(target=threading.Event().wait, daemon=True).start()
fork_pids = []
os.register_at_fork(before=lambda: fork_pids.append(os.getpid()))

def get_pid(batch):
    return os.getpid()

with WorkerPool(get_pid, [[InputFile(f"{index}.pdb", size=1 << 30)] for index in range(4)], 2) as pool:
    print(json.dumps({"in_caller": os.getpid() in list(pool), "forked": bool(fork_pids)}))
"""


def make_batches(*names_by_batch, size):
    return [[InputFile(f"{name}.dssp", size=size) for name in names] for names in names_by_batch]


@pytest.mark.parametrize(("mode", "expected_forked"), [("single", True), ("threads", False)])
def test_pool_forks_only_from_single_thread(write_file, mode, expected_forked):
    environment = os.environ | {
        "OPENBLAS_NUM_THREADS": "1",
        "JE_ARROW_MALLOC_CONF": "background_thread:false",
    }
    command = [sys.executable, "-W", "always", write_file("script.py", POOL_SCRIPT), mode]
    process = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    started, report = process.stdout.splitlines()
    assert (started, process.stderr) == ("started", "")
    assert json.loads(report) == {"in_caller": False, "forked": expected_forked}


@pytest.mark.parametrize(("names", "size"), [("abc", 1000), ("a", LARGE_FILE_BYTES), ("", 0)])
def test_small_input_runs_in_calling_process(names, size):
    with WorkerPool(lambda batch: (batch[0].name, os.getpid()), make_batches(*names, size=size)) as pool:
        assert list(pool) == [(name, os.getpid()) for name in names]


def test_crash_result_comes_from_callback_in_order(monkeypatch):
    def list_names(batch):
        if any(file.name == "d" for file in batch):
            os.kill(os.getpid(), signal.SIGKILL)
        return [file.name for file in batch]

    monkeypatch.setattr(workers, "_MAX_PENDING_BATCHES_PER_WORKER", 1)
    batches = make_batches("ab", "cde", "f", "g", size=LARGE_FILE_BYTES)
    with WorkerPool(list_names, batches, 1, on_crash=lambda file: [(file.name, file.error)]) as pool:
        assert [item for result in pool for item in result] == [*"abc", ("d", CRASH_MESSAGE), *"efg"]


def test_jobs_must_be_positive():
    with pytest.raises(UsageError, match="jobs must be at least 1, got 0"):
        WorkerPool(len, [], 0)
