"""The shipped models against the benchmarks that were excluded from their training."""

import pytest
from pyhmmer import hmmer

import corpus
from triasa.evaluation.comparison import compare_predictions
from triasa.formats.sequence.fasta import read_fasta
from triasa.formats.tables.labels import read_labels
from triasa.homology.search import build_target_block
from triasa.prediction.predictor import Predictor
from triasa.prediction.registry import load_model

pytestmark = pytest.mark.shared


@pytest.mark.parametrize("model", ["window", "balanced"])
def test_accuracy_from_sequence_alone(model):
    labels = read_labels(corpus.DATA / "predict" / "deeprex-100.tsv")
    comparison = compare_predictions(Predictor(model, reference="tien", threshold=0.2), labels)
    assert (comparison.exposed == labels.exposed).mean() >= 0.70


def test_phmmer_finds_no_benchmark_homologue_in_the_library():
    library = load_model("balanced").library
    sequences = [sequence for _, sequence in read_fasta(corpus.DATA / "predict" / "never-train.fasta")]
    targets = build_target_block(enumerate(library.decode_sequences()))
    results = hmmer.phmmer(build_target_block(enumerate(sequences)), targets, E=0.001)
    assert [library.ids[int(hit.name)] for hits in results for hit in hits.reported] == []
    for name in ("lookup", "window", "balanced"):
        assert load_model(name).read_training_chain_ids() <= set(library.ids)
