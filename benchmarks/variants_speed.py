"""The time that `triasa variants` adds to `triasa rsa`, for 100,000 mutations on the structures of S669."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import corpus
import triasa
from timing import TRIASA, time_command
from triasa.core.contexts import AMINO_ACIDS

MUTATION_COUNT = 100_000
REPEAT_COUNT = 5


def create_mutation_table(structure_directory):
    """Return random substitutions at random residues, in the layout of S669."""
    generator = np.random.default_rng(0)
    residues = triasa.rsa(structure_directory).sample(MUTATION_COUNT, replace=True, random_state=generator)
    mutants = generator.choice(list(AMINO_ACIDS), MUTATION_COUNT)
    return pd.DataFrame(
        {
            "pdbid": residues.entry_id.str.upper(),
            "chainid": residues.chain,
            "variant": residues.aa + residues.resnum.astype(str) + residues.icode + mutants,
            "score": generator.normal(size=MUTATION_COUNT).round(2),
        }
    )


def main():
    s669_directory = corpus.get_context_directory() / "s669"
    structures = s669_directory / "structures"
    with TemporaryDirectory() as directory:
        table, output = Path(directory, "mutations.csv"), Path(directory, "output.csv")
        create_mutation_table(structures).to_csv(table, index=False)
        commands = {
            "rsa": ["rsa", structures],
            "variants, S669": ["variants", s669_directory / "s669.csv", "--structures", structures],
            f"variants, {MUTATION_COUNT:,} mutations": ["variants", table, "--structures", structures],
        }
        costs = {name: [] for name in commands}
        for _ in range(REPEAT_COUNT):
            for name, arguments in commands.items():
                output.unlink(missing_ok=True)
                costs[name].append(time_command(TRIASA, *arguments, "-o", output))
        assert list(pd.read_csv(output, usecols=["status"]).status) == ["ok"] * MUTATION_COUNT
    for name, command_costs in costs.items():
        print(
            f"{name}: {min(command_costs)} ({min(command_costs).seconds - min(costs['rsa']).seconds:+.2f} s)"
        )


if __name__ == "__main__":
    main()
