"""The commands dataset, train, predict and evaluate."""

from pathlib import Path

import gemmi
import numpy as np
import pytest

import triasa
from support.structures import build_peptide_pdb
from support.stub_model import install_stub_model
from support.synthetic import make_exports, make_sequence, mutate_sequence, write_fasta
from triasa.core import limits

PEPTIDE = "MKVLAEDWKSRLIEQ"


@pytest.fixture
def run_line(run_cli):
    return lambda line, status=0: run_cli(*line.split(), status=status)


def get_column(result, name, convert=float):
    return [convert(row[name]) for row in result.rows]


def index_by_metric(result):
    return {row["metric"]: row for row in result.rows}


def read_b_factors(path):
    return [residue[0].b_iso for residue in gemmi.read_structure(path)[0][0]]


def test_dataset_train_and_evaluate(run_line, write_file):
    sequences = {f"p{index}": make_sequence(index) for index in range(22)}
    residues = make_exports(sequences)[0].select(["entry_id", "chain", "position", "aa", "asa"])
    residues.to_pandas().to_csv("areas.csv", index=False)
    triasa.connect().ingest("areas.csv")
    write_fasta(Path("benchmark.fasta"), {"b": mutate_sequence(sequences["p0"], 0.7)})
    write_file("membrane.txt", "p1\n")

    summary = run_line("dataset -o chains --exclude benchmark.fasta --leave-out membrane.txt").stderr
    assert "21  passed with unknown resolution" in summary
    chain_ids = [name for path in Path("chains").glob("*.txt") for name in path.read_text().split()]
    assert sorted(chain_ids) == sorted(f"p{index}_A" for index in range(2, 22))

    run_line("export residues -o tables/residues.parquet")
    run_line("export entries -o tables/entries.parquet")
    assert (
        summary
        == run_line(
            "dataset -o copy --tables tables --exclude benchmark.fasta --leave-out membrane.txt"
        ).stderr
    )

    run_line("train window chains -o model --reference tien --epochs 150")
    accuracy = index_by_metric(run_line("evaluate chains --model model"))["accuracy"]
    assert (float(accuracy["value"]) > 0.85, accuracy["residues"]) == (True, "160")
    assert "trained on 16 of these 16" in run_line("evaluate chains --model model --split train").stderr
    assert "--threshold does not apply" in run_line("train window chains -o other --threshold 0.2", 2).stderr
    assert "omit ss from --features" in run_line("train balanced chains -o failed", 1).stderr
    assert not Path("failed").exists()


def test_predict_skips_invalid_records(run_line):
    too_long = "M" * (11 * limits.MAX_SEQUENCE_LENGTH)
    write_fasta(Path("in.fasta"), {"=a": PEPTIDE, "gene": "ACGT" * 9, "long": too_long, "b": "MXK"})
    result = run_line("predict in.fasta --model window", 1)
    assert "gene: this is a nucleotide sequence" in result.stderr
    assert "long: the record is longer than the limit of 100,000 residues" in result.stderr
    assert get_column(result, "id", str) == ["'=a"] * 15 + ["b"] * 3
    assert get_column(result, "asa") == triasa.predict([PEPTIDE, "MXK"], "window")["asa"].tolist()


def test_predict_preserves_output_on_error(run_line):
    text = write_fasta(Path("in.tsv"), {"a": PEPTIDE}).read_text()
    run_line("predict in.tsv --model window -o in.tsv", 2)
    write_fasta(Path("dna.fasta"), {"gene": "ACGT" * 9})
    run_line("predict dna.fasta --model window -o in.tsv", 1)
    assert Path("in.tsv").read_text() == text


@pytest.mark.parametrize(
    "options",
    [
        "--threshold 25",
        "--model missing",
        "--paint out.pdb",
        "--encoder directory",
        "--plot out.png -o out.png --format csv",
    ],
)
def test_usage_error_is_one_line(run_line, options):
    write_fasta(Path("in.fasta"), {"a": PEPTIDE})
    assert len(run_line(f"predict in.fasta --model window {options}", 2).output.splitlines()) == 1


def test_download_is_announced_and_secondary_structure_is_scored(run_line, write_file, tmp_path, monkeypatch):
    install_stub_model(tmp_path / "model", monkeypatch)
    write_fasta(Path("in.fasta"), {"a": "AAVV"})
    result = run_line("predict in.fasta --model model --plot plot.svg")
    assert result.stderr == "Downloading the encoder (595 MB). This happens once.\n"
    assert get_column(result, "ss8", str) == list("HHEE")
    assert "helix" in Path("plot.svg").read_text().lower()

    write_file("labels.csv", "id,aa,asa,ss\na,A,9,H\na,A,9,G\na,V,9,E\na,V,9,T\n")
    scores = index_by_metric(run_line("evaluate labels.csv --model model"))
    assert (float(scores["q3"]["value"]), float(scores["q8"]["value"])) == (0.75, 0.5)


def test_plot_and_paint(run_line, write_file):
    write_fasta(Path("in.fasta"), {"a": PEPTIDE})
    write_file("in.pdb", build_peptide_pdb(PEPTIDE))
    result = run_line("predict in.fasta --model window --plot plot.png --structure in.pdb --paint rsa.pdb")
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")
    assert read_b_factors("rsa.pdb") == pytest.approx(get_column(result, "rsa"), abs=0.006)

    is_correct = np.equal(get_column(result, "exposed"), triasa.rsa("in.pdb")["rsa"] >= 0.25)
    scores = index_by_metric(run_line("evaluate in.pdb --model window --paint correct.pdb"))
    assert read_b_factors("correct.pdb") == is_correct.tolist()
    assert float(scores["accuracy"]["value"]) == pytest.approx(is_correct.mean(), abs=1e-4)
    assert 0 < is_correct.mean() < 1
