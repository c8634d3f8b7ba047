"""The options that change a measured area."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Self

from triasa.core.defaults import PROBE_RADIUS
from triasa.core.errors import UsageError

# Increment it when a change to a reader or kernel changes any file's rows: `ingest` then measures again.
MEASUREMENT_VERSION = 2

SHIELDING_KINDS = ("nucleic", "ligands")
RADII_NAMES = ("dssp", "naccess", "protor")
MAX_PROBE_RADIUS = 10.0  # Å


def split_list_option(values: str | Iterable[str] | None) -> list[str]:
    """The distinct items of an option that may be repeated or comma-separated."""
    texts = [] if values is None else [values] if isinstance(values, str) else values
    return list(dict.fromkeys(item.strip() for text in texts for item in str(text).split(",")))


def parse_choices(
    parameter: str, values: str | Iterable[str] | None, choices: Sequence[str]
) -> tuple[str, ...]:
    """The `choices` that `values` names, in the order of `choices`. Case and hyphens are ignored."""
    names = [re.sub("[- ]", "_", item.lower()) for item in split_list_option(values) if item]
    for name in names:
        if name not in choices:
            raise UsageError(f"{parameter} must be among {', '.join(choices)}, got {name!r}")
    return tuple(choice for choice in choices if choice in names)


@dataclass(frozen=True, slots=True)
class MeasurementOptions:
    """The defaults are the coordinates as the file gives them, protein only, with DSSP's radii and probe."""

    assembly: str | None = None
    shield: tuple[str, ...] = ()
    radii: str = "dssp"
    probe_radius: float = PROBE_RADIUS

    @classmethod
    def parse_arguments(
        cls,
        assembly: str | int | None = None,
        shield: str | Iterable[str] | None = None,
        radii: str = "dssp",
        probe_radius: float = PROBE_RADIUS,
    ) -> Self:
        """Validate the options as a user gave them."""
        if str(radii).lower() not in RADII_NAMES:
            raise UsageError(f"radii must be one of {', '.join(RADII_NAMES)}, got {radii!r}")
        if not 0 <= probe_radius <= MAX_PROBE_RADIUS:
            raise UsageError(f"probe_radius must be in [0, {MAX_PROBE_RADIUS:g}] Å, got {probe_radius:g}")
        return cls(
            None if assembly is None else str(assembly).strip(),
            parse_choices("shield", shield, SHIELDING_KINDS),
            radii.lower(),
            float(probe_radius),
        )

    @property
    def gives_observations(self) -> bool:
        """Whether the areas are comparable with those behind the HOA."""
        return self.radii == "dssp" and self.probe_radius == PROBE_RADIUS and not self.shield

    def __str__(self) -> str:
        """The non-default options, as the database stores them: "assembly=1 radii=protor"."""
        values = {f.name: value for f in fields(self) if (value := getattr(self, f.name)) != f.default}
        return " ".join(
            f"{name}={','.join(value) if isinstance(value, tuple) else value}"
            for name, value in values.items()
        )


DEFAULT_OPTIONS = MeasurementOptions()
