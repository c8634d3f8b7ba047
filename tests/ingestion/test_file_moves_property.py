"""After any edits, copies and renames, the database has each file's content, and nothing stale."""

import shutil
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

import triasa
from support.loads import make_tripeptide_dssp

NAMES = ("m", "1000")
AREAS = st.sampled_from([10, 20, 30])
INDICES = st.integers(0, 5)


class FileMoves(RuleBasedStateMachine):
    """Each rule changes the files and loads them all. The glycine's area identifies a file's content."""

    def __init__(self, empty_database):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        self.db = triasa.connect(shutil.copy(empty_database, self.root))
        self.directory_count = 0

    def teardown(self):
        shutil.rmtree(self.root)

    def allocate_directory(self):
        self.directory_count += 1
        return self.root / "in" / f"run{self.directory_count}"

    def get_directory(self, index):
        directories = sorted((self.root / "in").iterdir())
        return directories[index % len(directories)]

    def load_and_check(self):
        assert not self.db.ingest(self.root / "in").failed
        area_by_text = {make_tripeptide_dssp(area): area for area in (10, 20, 30)}
        files = {str(path): (path.stem, area_by_text[path.read_text()]) for path in self.root.glob("in/*/*")}
        query = "SELECT source, name, asa FROM entries JOIN residues USING (entry_id) WHERE aa = 'G'"
        rows = self.db.sql(query).values.tolist()
        entries = {source: (name, area) for source, name, area in rows}
        assert len(entries) == len(rows)
        assert entries.items() <= files.items()
        assert set(entries.values()) == set(files.values())

    @initialize(areas=st.lists(AREAS, min_size=4, max_size=4))
    def create_files(self, areas):
        for _ in range(2):
            (directory := self.allocate_directory()).mkdir(parents=True)
            for name in NAMES:
                (directory / f"{name}.dssp").write_text(make_tripeptide_dssp(areas.pop()))
        self.load_and_check()

    @rule(index=INDICES, name=st.sampled_from(NAMES), area=AREAS)
    def edit_file(self, index, name, area):
        (self.get_directory(index) / f"{name}.dssp").write_text(make_tripeptide_dssp(area))
        self.load_and_check()

    @rule(index=INDICES)
    def copy_directory(self, index):
        shutil.copytree(self.get_directory(index), self.allocate_directory())
        self.load_and_check()

    @rule(index=INDICES)
    def rename_directory(self, index):
        self.get_directory(index).rename(self.allocate_directory())
        self.load_and_check()


def test_entries_follow_file_moves(empty_database):
    run_state_machine_as_test(
        lambda: FileMoves(empty_database), settings=settings(max_examples=4, stateful_step_count=7)
    )
