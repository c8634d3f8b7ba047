import subprocess

import numpy as np
import pytest

from support.synthetic import format_pssm, make_sequence, mutate_sequence, write_fasta
from triasa.core.contexts import AMINO_ACIDS, encode_sequence
from triasa.core.errors import InputError, TriasaError
from triasa.formats.sequence.pssm import read_pssm
from triasa.homology.profiles import create_profile_source
from triasa.homology.substitution import compute_pssm, load_blosum62

QUERY = make_sequence(0, 90)
# Every homologue has Trp at position 41, where the query has another residue.
HOMOLOGUES = [
    (homologue := mutate_sequence(QUERY, 0.6, index))[:40] + "W" + homologue[41:] for index in range(30)
]
TRP = AMINO_ACIDS.index("W")


def test_query_without_homologues_has_blosum62_rows():
    assert (compute_pssm(encode_sequence("MKXW")[None]) == load_blosum62()[encode_sequence("MKXW")]).all()
    assert load_blosum62()[TRP, TRP] == 11


def test_duplicate_rows_are_down_weighted():
    def compute_from_rows(rows):
        return compute_pssm(np.array([encode_sequence(row) for row in rows]))

    assert (
        np.abs(
            compute_from_rows([QUERY, *HOMOLOGUES[:5]])
            - compute_from_rows([QUERY, *HOMOLOGUES[:5], *HOMOLOGUES[:1] * 200])
        ).mean()
        < 0.3
    )


def test_directory_matches_by_id_then_by_sequence(tmp_path):
    scores = np.random.default_rng(0).integers(-9, 9, (4, 20))
    (tmp_path / "one.pssm").write_text(format_pssm("MKCL", scores))
    write_fasta(tmp_path / "two.a3m", dict(enumerate([QUERY, *HOMOLOGUES])))
    (tmp_path / "corrupt.pssm").write_text("")
    get_profile = create_profile_source(tmp_path, None)
    assert (get_profile("one", "MKUL") == scores).all()
    assert get_profile("sp|P1|NAME", QUERY)[40].argmax() == TRP
    with pytest.raises(InputError, match=r"one\.pssm: position 3 is C, but one has V"):
        get_profile("one", "MKVL")
    with pytest.raises(InputError, match="4 positions, but one has 5"):
        get_profile("one", "MKCLL")
    with pytest.raises(InputError, match="no readable profile has the id three"):
        get_profile("three", "WWWW")


@pytest.mark.parametrize("program", ["hmmer", pytest.param("psiblast", marks=pytest.mark.external)])
def test_search_finds_the_conserved_residue(tmp_path, program):
    unrelated_sequences = [make_sequence(index) for index in range(1, 30)]
    database = write_fasta(
        tmp_path / "my db.fasta",
        {f"s{index}": sequence for index, sequence in enumerate(HOMOLOGUES + unrelated_sequences)},
    )
    get_profile = create_profile_source(None, database, program)
    pssm = get_profile("query", QUERY)
    assert (pssm.shape, pssm[40].argmax()) == ((90, 20), TRP)
    singleton = make_sequence(99)
    assert (get_profile("singleton", singleton) == load_blosum62()[encode_sequence(singleton)]).all()


def test_search_of_a_file_that_is_not_fasta(tmp_path):
    (tmp_path / "db").write_text("<html>")
    with pytest.raises(TriasaError, match="db: cannot be searched"):
        create_profile_source(None, tmp_path / "db")("query", QUERY)


@pytest.mark.shared
@pytest.mark.external
def test_pssm_of_sixty_real_homologues_agrees_with_psiblast(tmp_path):
    import corpus
    from triasa.core.contexts import decode_sequence
    from triasa.formats.sequence.a3m import read_a3m

    query, rows = read_a3m(
        next(corpus.extract_archives("a3m", "predict/deeprex-a3m.tar.xz").rglob("2a8e.a3m"))
    )
    rows = rows[:60]
    aligned = {f"s{index}": decode_sequence(row).replace("X", "-") for index, row in enumerate(rows)} | {
        "s0": query
    }
    write_fasta(tmp_path / "msa", aligned)
    write_fasta(tmp_path / "subject", {"query": query})
    command = ["psiblast", "-in_msa", "msa", "-subject", "subject", "-out_ascii_pssm", "pssm"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    expected, actual = read_pssm(tmp_path / "pssm")[1].ravel(), compute_pssm(rows).ravel()
    assert np.corrcoef(expected, actual)[0, 1] > 0.95
    assert np.abs(expected - actual).mean() < 1
