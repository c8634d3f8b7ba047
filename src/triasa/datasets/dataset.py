"""A data set on disk: culled chains with their splits, and the template chains."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from triasa.datasets.chains import SPLITS, Chain, read_chains, write_chains
from triasa.files.manifest import check_format_version, read_manifest, write_manifest

_FORMAT_VERSION = 1


@dataclass(frozen=True)
class Dataset:
    chains: list[Chain]  # culled
    templates: list[Chain]  # only deduplicated; each has the split of its cluster, or of its date
    summary: dict[str, Any]  # the options, and the chain count after each step
    clusters: dict[str, int] = field(default_factory=dict)  # by id, for every chain that passed the filters

    def get_split(self, name: str) -> list[Chain]:
        return [chain for chain in self.chains if chain.split == name]


def write_dataset(dataset: Dataset, directory: Path) -> None:
    manifest = {"summary": dataset.summary, "clusters": dataset.clusters}
    write_manifest(directory / "dataset.json", manifest, _FORMAT_VERSION)
    write_chains(dataset.chains, directory / "chains.parquet")
    write_chains(dataset.templates, directory / "templates.parquet")
    for split in SPLITS:
        chains = dataset.get_split(split)
        (directory / f"{split}.txt").write_text("".join(f"{chain.id}\n" for chain in chains), "utf-8")
        fasta_text = "".join(f">{chain.id}\n{chain.sequence}\n" for chain in chains)
        (directory / f"{split}.fasta").write_text(fasta_text, "utf-8")


def read_dataset(directory: Path) -> Dataset:
    manifest = read_manifest(directory / "dataset.json")
    check_format_version(directory / "dataset.json", manifest, _FORMAT_VERSION)
    chains, templates = (
        read_chains(directory / "chains.parquet"),
        read_chains(directory / "templates.parquet"),
    )
    return Dataset(chains, templates, manifest.get("summary", {}), manifest.get("clusters", {}))
