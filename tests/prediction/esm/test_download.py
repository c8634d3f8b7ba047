"""The first use of a model, against a local server that imitates Hugging Face."""

import hashlib
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from support.esm import SMALLEST_ENCODER, write_random_checkpoint, write_random_model
from triasa.prediction.esm.checkpoint import ENCODER_REVISIONS

REVISION = ENCODER_REVISIONS[SMALLEST_ENCODER]
HIDE_TORCH = "import sys; sys.modules['torch'] = None\n"
RUN_CLI = "from triasa.cli.app import main; main()"


@pytest.fixture
def server(tmp_path):
    checkpoint_directory = write_random_checkpoint(tmp_path / "encoder")
    write_random_model(tmp_path / "model", checkpoint_directory, SMALLEST_ENCODER)
    (tmp_path / "input.fasta").write_text(">a\nMKTAYIAKQR\n")
    prefix = f"/{SMALLEST_ENCODER}/resolve/{REVISION}/"
    files = {prefix + path.name: path.read_bytes() for path in checkpoint_directory.iterdir()}

    class RequestHandler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            content = files.get(self.path, b"")
            self.send_response(200 if content else 404)
            self.send_header("X-Repo-Commit", REVISION)
            self.send_header("X-HF-Warning", "The client would log this header as a warning.")
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(files.get(self.path, b""))

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), RequestHandler) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def run_python(server, tmp_path):
    """Run code in a new process, because the Hugging Face client reads its environment on import."""

    def run(code, *arguments, offline=False):
        environment = {key: value for key, value in os.environ.items() if not key.startswith("HF_")} | {
            "HF_HOME": str(tmp_path / "cache"),
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HUB_OFFLINE": str(int(offline)),
            "no_proxy": "127.0.0.1",
        }
        command = [sys.executable, "-c", HIDE_TORCH + code, *arguments]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=40
        )

    return run


def test_command_announces_download_once_and_then_works_offline(run_python):
    arguments = "predict", "input.fasta", "--model", "model"
    first_run, second_run = run_python(RUN_CLI, *arguments), run_python(RUN_CLI, *arguments, offline=True)
    assert (first_run.returncode, second_run.returncode) == (0, 0), first_run.stderr + second_run.stderr
    assert first_run.stderr.count("Downloading") == 1
    assert "Downloading" not in second_run.stderr
    assert len(first_run.stdout.splitlines()) == 11
    assert second_run.stdout == first_run.stdout


def test_api_downloads_without_printing(run_python):
    result = run_python("import triasa; assert len(triasa.predict('input.fasta', model='model')) == 10")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


@pytest.mark.parametrize("offline", [True, False], ids=["offline mode", "connection refused"])
def test_download_error_names_alternatives(server, run_python, offline):
    server.shutdown()
    server.server_close()
    result = run_python(RUN_CLI, "predict", "input.fasta", offline=offline)
    (message,) = result.stderr.splitlines()
    assert result.returncode == 1
    assert "--encoder" in message
    assert "--model window" in message
