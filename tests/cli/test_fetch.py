import gzip
import json
import os
import socket
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

import triasa
from support.structures import build_peptide_mmcif
from triasa.core import limits
from triasa.files import repositories

MODEL = build_peptide_mmcif("AGA").encode()
ENTRY = gzip.compress(MODEL)
TRUNCATED = object()
RESOLUTION_INDEX = b"IDCODE\t\tRESOLUTION\n------\t-\t------\n1ABC\t;\t1.9\n"


def get_classic_path(pdb_id):
    return f"/pdb/data/structures/divided/mmCIF/{pdb_id[1:3]}/{pdb_id}.cif.gz"


def get_extended_path(extended_id):
    return f"/pdb/data/entries/{extended_id[-3:-1]}/{extended_id}/structures/{extended_id}.cif.gz"


class RequestHandler(BaseHTTPRequestHandler):
    """Sends server.responses[path] in order, repeating the last: a body, a status, or (status, headers)."""

    def do_GET(self):
        path = urlsplit(self.path).path  # a proxy receives the whole URL
        responses = self.server.responses.get(path, [404])
        response = responses[min(self.server.request_counts[path], len(responses) - 1)]
        self.server.request_counts[path] += 1
        self.server.targets.append(self.path)
        status, headers, body = 200, {}, b""
        if response is TRUNCATED:
            headers, body = {"Content-Length": len(ENTRY)}, ENTRY[:20]
        elif isinstance(response, bytes):
            body = response
        else:
            status, headers = (response, {}) if isinstance(response, int) else response
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, write_file):
    """A loopback server that stands in for every default URL. No other address can be resolved."""
    with ThreadingHTTPServer(("127.0.0.1", 0), RequestHandler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.responses, server.request_counts, server.targets, server.delays = {}, Counter(), [], []
        get_address_info = socket.getaddrinfo

        def resolve_server_only(host, port, *arguments):
            assert (host, port) == server.server_address
            return get_address_info(host, port, *arguments)

        monkeypatch.setattr(socket, "getaddrinfo", resolve_server_only)
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        monkeypatch.setattr(repositories, "PDB_ARCHIVE_URL", f"{server.url}/pdb")
        monkeypatch.setattr(repositories, "EXTENDED_PDB_ARCHIVE_URL", f"{server.url}/pdb")
        monkeypatch.setattr(repositories, "ALPHAFOLD_URL", f"{server.url}/afdb")
        monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(sleep=server.delays.append))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def list_output_files():
    return sorted(path.name for path in Path("out").glob("*"))


def test_entries_and_indexes_download_and_load(server, run_cli, write_file, db):
    server.responses = {
        get_classic_path("1abc"): [ENTRY],
        get_classic_path("2abc"): [503, TRUNCATED, (302, {"Location": "/moved.gz"})],
        "/moved.gz": [ENTRY],
        get_extended_path("pdb_00006abc"): [ENTRY],
        get_extended_path("pdb_1abc5678"): [ENTRY],
        "/pdb/derived_data/index/resolu.idx": [RESOLUTION_INDEX],
        "/pdb/derived_data/pdb_entry_type.txt": [b"1abc\tprot\tdiffraction\n"],
    }
    id_file = write_file("ids.txt", "2abc, 6abc\npdb_1abc5678\n")
    run_cli("fetch", "PDB_00001ABC", id_file, "--indexes", "-o", "out", "--mirror", f"{server.url}/pdb/")
    run_cli("ingest", "out", "--metadata", "out/resolu.idx", "--metadata", "out/pdb_entry_type.txt")
    assert sorted(db.table("entries").entry_id) == ["1abc", "2abc", "6abc", "pdb_1abc5678"]
    assert set(db.table("observations").entry_id) == {"1abc"}


@pytest.mark.parametrize(
    ("response", "expected_cause", "expected_request_count"),
    [
        (TRUNCATED, "truncated", 4),
        (503, "HTTP 503", 4),
        (403, "HTTP 403", 1),
        (404, "not found", 1),
        (b"<html>Sign in</html>", "a web page", 1),
        (b"", "empty", 1),
        (ENTRY[:-9], "ended before", 1),
    ],
    ids=["truncated", "503", "403", "404", "html", "empty", "corrupt"],
)
def test_failure_names_cause_and_writes_no_file(
    server, run_cli, response, expected_cause, expected_request_count
):
    server.responses = {get_classic_path("1abc"): [ENTRY], get_classic_path("2abc"): [response]}
    message, summary = run_cli("fetch", "1abc,2abc", "-o", "out", status=1).stderr.splitlines()
    assert message.startswith("error: 2abc: ")
    assert expected_cause in message
    assert ("not found" in message.lower()) == (response == 404)
    assert summary == "Fetched 1 file into out; 0 already present, 1 failed."
    assert list_output_files() == ["1abc.cif.gz"]
    assert server.request_counts[get_classic_path("2abc")] == expected_request_count


def test_unavailable_extended_archive_is_not_reported_as_not_found(server):
    server.responses = {get_extended_path("pdb_00001abc"): [503]}
    [(_, cause)] = triasa.fetch("1abc", "out").failed
    assert cause.endswith("HTTP 503 Service Unavailable")


@pytest.mark.parametrize("response", [503, 403, b"<html>"])
def test_extended_archive_is_tried_after_any_failure(server, response):
    server.responses = {get_classic_path("1abc"): [response], get_extended_path("pdb_00001abc"): [ENTRY]}
    assert [path.read_bytes() for path in triasa.fetch("1abc", "out").downloaded] == [ENTRY]


def test_retry_after_is_honoured_up_to_limit(server):
    responses = [(429, {"Retry-After": 17}), (503, {"Retry-After": 86400}), ENTRY]
    server.responses = {get_classic_path("1abc"): responses}
    assert not triasa.fetch("1abc", "out").failed
    assert server.delays == [17, 120]


def test_missing_indexes_explain_alternative(run_cli):
    messages = run_cli("fetch", "--indexes", "-o", "out", status=1).stderr
    assert messages.count("wwPDB has announced the removal of derived_data/") == 2


def test_oversized_download_is_refused(server, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1 << 24)
    server.responses = {get_classic_path("1abc"): [bytes(limits.MAX_FILE_BYTES + 1)]}
    assert "exceeds the limit" in triasa.fetch("1abc", "out").failed[0][1]


def test_present_file_is_downloaded_only_with_replace(server, run_cli):
    server.responses = {get_classic_path("1abc"): [ENTRY]}
    run_cli("fetch", "1abc", "-o", "out")
    assert "1 already present" in run_cli("fetch", "1abc", "-o", "out").stderr
    assert server.request_counts.total() == 1
    run_cli("fetch", "1abc", "-o", "out", "--replace")
    assert server.request_counts.total() == 2


def test_invalid_argument_sends_no_request(server, run_cli, write_file):
    assert "not a PDB id" in run_cli("fetch", "1abc", "../x", "-o", "out", status=2).stderr
    assert "mirror must start" in run_cli("fetch", "1abc", "-o", "out", "--mirror", "x", status=2).stderr
    assert "must be a directory" in run_cli("fetch", "1abc", "-o", write_file("file", ""), status=2).stderr
    assert not server.request_counts


def test_file_mirror(write_file, tmp_path):
    write_file(get_classic_path("1abc").lstrip("/"), ENTRY)
    result = triasa.fetch(["1abc", "2abc"], "out", mirror=(tmp_path / "pdb").as_uri())
    assert [path.read_bytes() for path in result.downloaded] == [ENTRY]
    assert [(name, cause[:9]) for name, cause in result.failed] == [("2abc", "not found")]


def test_proxy_variable_is_honoured(server, monkeypatch):
    server.responses = {get_classic_path("1abc"): [ENTRY]}
    monkeypatch.setenv("http_proxy", server.url)
    triasa.fetch("1abc", "out")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    triasa.fetch("1abc", "out", replace=True)
    assert server.targets == [server.url + get_classic_path("1abc"), get_classic_path("1abc")]


def test_uniprot_accession_downloads_alphafold_model(server, run_cli, write_file):
    def describe_model(accession, file_name, start=1, **fields):
        url = f"{server.url}/files/{file_name}"
        return {"uniprotAccession": accession, "cifUrl": url, "sequenceStart": start, **fields}

    isoform = describe_model("P04637-2", "isoform.cif")
    predictions = [
        isoform,
        describe_model("P04637", "dimer.cif", isComplex=True),
        describe_model("P04637", "second_fragment.cif", start=201),
        describe_model("P04637", "AF-P04637-F1-model_v6.cif"),
    ]
    server.responses = {
        "/afdb/api/prediction/P04637": [json.dumps(predictions).encode()],
        "/afdb/api/prediction/P04637-2": [json.dumps([isoform]).encode()],
        "/files/AF-P04637-F1-model_v6.cif": [MODEL],
        "/files/isoform.cif": [MODEL + b"#\n"],
        get_classic_path("1abc"): [ENTRY],
    }
    id_file = write_file("ids.txt", "P04637-2\n1abc\n")
    run_cli("fetch", "p04637", id_file, "-o", "out", "--alphafold-mirror", f"{server.url}/afdb")
    assert list_output_files() == ["1abc.cif.gz", "P04637-2.cif", "P04637.cif"]
    assert Path("out/P04637.cif").read_bytes() == MODEL
    assert triasa.fetch("P04637", "out").present == [Path("out/P04637.cif")]


@pytest.mark.parametrize(
    ("response", "expected_cause"),
    [
        (404, "has no model"),
        (b"[]", "has no model"),
        (500, "HTTP 500"),
        (b"<html>", "not a list of AlphaFold DB predictions"),
        (b'{"detail": "error"}', "not a list of AlphaFold DB predictions"),
        (b'[{"uniprotAccession": "A0A024R1R8", "cifUrl": "file:model.cif"}]', "must be an http(s) URL"),
    ],
)
def test_alphafold_failure_names_cause(server, response, expected_cause):
    server.responses = {"/afdb/api/prediction/A0A024R1R8": [response]}
    [(name, cause)] = triasa.fetch("A0A024R1R8", "out").failed
    assert (name, expected_cause in cause, list_output_files()) == ("A0A024R1R8", True, [])
