import pytest

from support.synthetic import make_chain, make_sequence
from triasa.datasets.dataset import Dataset


@pytest.fixture(scope="session")
def synthetic_dataset():
    """Sixty unrelated chains whose areas follow `make_areas`."""
    splits = ["train"] * 40 + ["validation"] * 10 + ["test"] * 10
    chains = [
        make_chain(f"p{index}", make_sequence(index), cluster=index, split=split)
        for index, split in enumerate(splits)
    ]
    return Dataset(chains, chains, {})
