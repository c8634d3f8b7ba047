"""After any sequence of changes, the stored maxima equal those that plain Python computes."""

import shutil
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

import triasa
from support.dssp_text import make_dssp_text

TIEN_MAX_ASA = {"A": 129, "G": 104}
TERMINUS_ALLOWANCE = 60

ENTRY_IDS = st.sampled_from(["1aaa", "2bbb", "3ccc", "4ddd"])
RESIDUES = st.tuples(st.sampled_from("AAAGGGX"), st.sampled_from([0, 50, 50, 104, 105, 164, 190]))
SEGMENTS = st.lists(RESIDUES, min_size=1, max_size=6)
ENTRIES = st.lists(st.lists(SEGMENTS, min_size=1, max_size=2), min_size=1, max_size=2).filter(
    lambda chains: any(area for chain in chains for segment in chain for _, area in segment)
)
CHANGES = st.one_of(
    st.tuples(st.just("load"), st.dictionaries(ENTRY_IDS, ENTRIES, min_size=1, max_size=3)),
    st.tuples(st.just("load"), st.dictionaries(ENTRY_IDS, ENTRIES, min_size=1, max_size=1)),
    st.tuples(st.just("remove"), ENTRY_IDS),
    st.tuples(st.just("metadata"), st.dictionaries(ENTRY_IDS, st.sampled_from([1.0, 2.0, 3.0]), min_size=1)),
    st.tuples(st.just("max_resolution"), st.sampled_from([1.5, 2.5, 3.5])),
    st.tuples(st.just("count_unknown"), st.sampled_from(["precomputed", "none"])),
)


def flatten_chain(segments):
    """The sequence, with "!" between segments, and the areas."""
    sequence = "!".join("".join(aa for aa, _ in segment) for segment in segments)
    return sequence, [area for segment in segments for _, area in segment]


def compute_expected_maxima(chains_by_entry, resolutions, quality_settings):
    observations = {}
    for entry_id, chains in chains_by_entry.items():
        if entry_id in resolutions:
            if resolutions[entry_id] > quality_settings["max_resolution"]:
                continue
        elif quality_settings["count_unknown"] == "none":
            continue
        for chain_id, (sequence, areas) in zip("AB", map(flatten_chain, chains), strict=False):
            padded = f".{sequence}."
            contexts = [padded[index : index + 3] for index, symbol in enumerate(sequence) if symbol != "!"]
            for position, (context, area) in enumerate(zip(contexts, areas, strict=True), 1):
                if set(context) & set("X!"):
                    continue
                if area <= TIEN_MAX_ASA[context[1]] + TERMINUS_ALLOWANCE * context.count("."):
                    observations.setdefault(context, []).append((-area, entry_id, chain_id, position))
    return {context: (len(rows), -min(rows)[0], *min(rows)[1:]) for context, rows in observations.items()}


def replay_history(connection):
    hoa_by_context = {}
    query = "SELECT context, old_hoa, new_hoa FROM hoa_history ORDER BY load_id"
    for context, old_hoa, new_hoa in connection.sql(query).fetchall():
        assert hoa_by_context.get(context) == old_hoa != new_hoa
        hoa_by_context[context] = new_hoa
    return {context: hoa for context, hoa in hoa_by_context.items() if hoa is not None}


@settings(max_examples=10)
@given(st.lists(CHANGES, min_size=5, max_size=9))
def test_maxima_follow_every_change(empty_database, changes):
    with tempfile.TemporaryDirectory() as root:
        db = triasa.connect(shutil.copy(empty_database, root))
        chains_by_entry, resolutions = {}, {}
        quality_settings = {"max_resolution": 2.5, "count_unknown": "precomputed"}
        for step, (kind, value) in enumerate(changes):
            directory = Path(root, str(step))
            directory.mkdir()
            if kind == "load":
                for entry_id, chains in value.items():
                    (directory / f"{entry_id}.dssp").write_text(make_dssp_text(*map(flatten_chain, chains)))
                assert not db.ingest(directory, replace=True).failed
                chains_by_entry |= value
            elif kind == "remove":
                if chains_by_entry.pop(value, None):
                    db.remove(value)
            elif kind == "metadata":
                lines = "".join(f"{entry_id},X-ray,{resolution}\n" for entry_id, resolution in value.items())
                (directory / "m.csv").write_text(f"entry_id,method,resolution\n{lines}")
                db.ingest(metadata=directory / "m.csv")
                resolutions |= value
            else:
                db.settings(**{kind: value})
                quality_settings[kind] = value

            expected = compute_expected_maxima(chains_by_entry, resolutions, quality_settings)
            with db.reading() as connection:
                query = "SELECT context, n, hoa, entry_id, chain, position FROM maxima"
                assert {row[0]: row[1:] for row in connection.sql(query).fetchall()} == expected
                assert replay_history(connection) == {context: row[1] for context, row in expected.items()}
        assert db.check() == []
