"""What a measurement did not include, summed over the structures of a run."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

from triasa.core.text import format_count, format_list


@dataclass(slots=True)
class Omissions:
    models: int = 0  # after the first
    nucleotides: int = 0
    ligands: int = 0
    incomplete_residues: int = 0  # without all of N, CA, C and O
    incomplete_chains: list[str] = field(
        default_factory=list
    )  # with no other residue, such as CA-only chains
    differing_assemblies: int = 0  # structures whose assembly 1 is not the coordinates that were measured

    def __iadd__(self, other: Self) -> Self:
        for name in (f.name for f in fields(self)):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        return self

    def to_attrs(self) -> dict[str, Any]:
        """For a DataFrame's `attrs`."""
        return {"omitted": asdict(self), "summary": str(self)}

    def __str__(self) -> str:
        """One line; empty when nothing was omitted."""
        chains = (
            f" (CA-only: chain {format_list(self.incomplete_chains, 5)})" if self.incomplete_chains else ""
        )
        items = [
            (self.models, "further model", ""),
            (self.nucleotides, "nucleotide", ""),
            (self.ligands, "ligand", ""),
            (self.incomplete_residues, "residue", f" without a full backbone{chains}"),
        ]
        omitted = ", ".join(format_count(count, noun) + suffix for count, noun, suffix in items if count)
        sentences = [f"Omitted: {omitted}."] if omitted else []
        if count := self.differing_assemblies:
            scope = f" in {count:,} files" if count > 1 else ""
            sentences.append(f"Assembly 1 differs from the coordinates{scope}; --assembly 1 measures it.")
        return " ".join(sentences)
