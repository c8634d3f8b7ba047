"""The corpus as training data: its culled chains, and the domains that have a PSI-BLAST PSSM."""

import argparse
import csv
from dataclasses import replace
from functools import cache
from pathlib import Path

import corpus
import triasa
from triasa.api.dataset import query_exports
from triasa.core.arguments import ignore_progress
from triasa.datasets.exports import iterate_chains
from triasa.datasets.filters import Filters, filter_chains
from triasa.datasets.selection import build_dataset
from triasa.formats.sequence.fasta import read_fasta
from triasa.homology.clustering import build_homology_graph
from triasa.homology.profiles import ProfileDirectory

CACHE_DIRECTORY = corpus.CACHE / "predict"
BENCHMARK_SEQUENCES_PATH = corpus.DATA / "predict" / "never-train.fasta"


def resolve_database_path(argument):
    """Return `argument` as a path; if it is empty, load the whole corpus into a cached database."""
    if argument:
        return Path(argument)
    from build_bundled_data import load_corpus

    CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
    return load_corpus(CACHE_DIRECTORY / "corpus.duckdb").path


def create_argument_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--db", type=resolve_database_path, default="", help="by default, the corpus is loaded"
    )
    return parser


def read_benchmark_sequences():
    return [sequence for _, sequence in read_fasta(BENCHMARK_SEQUENCES_PATH)]


@cache
def load_exports(database_path):
    return query_exports(triasa.connect(database_path, read_only=True))


def build_corpus_dataset(database_path, split_options):
    """Build a data set with the default filters, and with no homologue of a benchmark sequence."""
    return build_dataset(
        filter_chains(*load_exports(database_path), Filters()),
        split_options=split_options,
        excluded_sequences=read_benchmark_sequences(),
        cache_directory=CACHE_DIRECTORY,
    )


def load_pssm_domains(database_path):
    """Return the chain segments that the PSSMs describe, clustered by homology, and their profile source."""
    residues, entries = load_exports(database_path)
    directory = next(corpus.extract_archives("pssm", "predict/pssm.tar.xz").rglob("chains.csv")).parent
    chain_by_key = {(chain.entry_id, chain.chain): chain for chain, *_ in iterate_chains(residues)}
    date_by_entry = dict(zip(entries["entry_id"].to_pylist(), entries["deposited"].to_pylist(), strict=True))
    domains = []
    with (directory / "chains.csv").open() as file:
        for row in csv.DictReader(file):
            chain, first_position = chain_by_key[row["entry_id"], row["chain"]], int(row["first_position"])
            segment = slice(first_position - 1, first_position - 1 + int(row["length"]))
            fields = {
                name: getattr(chain, name)[segment]
                for name in ("sequence", "asa", "ss", "phi", "psi", "bonded")
            }
            domain_id = f"{chain.chain}:{first_position}-{segment.stop}"
            domains.append(replace(chain, chain=domain_id, deposited=date_by_entry[chain.entry_id], **fields))
    graph = build_homology_graph([domain.sequence for domain in domains], ignore_progress, CACHE_DIRECTORY)
    clusters = graph.compute_clusters().tolist()
    domains = [replace(domain, cluster=cluster) for domain, cluster in zip(domains, clusters, strict=True)]
    return domains, ProfileDirectory(directory)


def format_markdown_table(rows):
    """Format dicts of cells, which all have the same keys, as a Markdown table."""
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(list(map(str, row.values())) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines) + "\n"
