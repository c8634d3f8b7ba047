"""Time and peak memory of the window, lookup and balanced models, with start-up and output included.

The queries repeat the benchmark sequences. If PSI-BLAST is installed, it is timed at BMRSA's settings on the
template library of `balanced`.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
from itertools import cycle, islice
from pathlib import Path

import corpus
from timing import TRIASA, build_python_command, time_command
from triasa.formats.sequence.fasta import read_fasta
from triasa.prediction.registry import load_model

PROTEIN_COUNTS = {"window": (1, 20_000), "lookup": (20_000,), "balanced": (1, 100)}
PYTHON_CODE = "import sys, triasa; triasa.predict(sys.argv[1], sys.argv[2])"


def write_fasta(path, records):
    path.write_text(
        "".join(f">{index}-{name}\n{sequence}\n" for index, (name, sequence) in enumerate(records))
    )
    return path


def build_psiblast_command(query_path, directory):
    library = load_model("balanced").library
    library_path = write_fasta(
        directory / "library.fasta", zip(library.ids, library.decode_sequences(), strict=True)
    )
    subprocess.run(
        ["makeblastdb", "-dbtype", "prot", "-in", library_path], check=True, stdout=subprocess.DEVNULL
    )
    options = ["-evalue", 1e-5, "-num_iterations", 3, "-outfmt", 6, "-num_threads", os.process_cpu_count()]
    options += ["-comp_based_stats", 1]  # its fallback with a PSSM, selected here to avoid warnings
    return "psiblast", "-query", query_path, "-db", library_path, *options


def run_benchmarks(model, protein_count, directory):
    records = list(islice(cycle(read_fasta(corpus.DATA / "predict" / "never-train.fasta")), protein_count))
    query_path = write_fasta(directory / "queries.fasta", records)
    commands = {f"`{model}`, command": (TRIASA, "predict", query_path, "--model", model)}
    if protein_count > 1:
        commands[f"`{model}`, Python"] = build_python_command(PYTHON_CODE, query_path, model)
        if model == "balanced" and shutil.which("psiblast"):
            commands["PSI-BLAST, the template search alone"] = build_psiblast_command(query_path, directory)
    for name, command in commands.items():
        seconds, peak_mib = time_command(*command)
        rate = sum(len(sequence) for _, sequence in records) / seconds
        print(f"| {name} | {protein_count:,} | {seconds:.2f} | {rate:,.0f} | {peak_mib:.0f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=PROTEIN_COUNTS, default=PROTEIN_COUNTS)
    cases = [(model, count) for model in parser.parse_args().models for count in PROTEIN_COUNTS[model]]
    with tempfile.TemporaryDirectory() as directory:
        print("| run | proteins | seconds | residues/s | peak MiB |\n|---|---|---|---|---|")
        for model, protein_count in cases:
            run_benchmarks(model, protein_count, Path(directory))


if __name__ == "__main__":
    main()
