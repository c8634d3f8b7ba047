import gzip

import numpy as np
import pytest
from Bio import SeqIO
from hypothesis import given, settings
from hypothesis import strategies as st

from support.synthetic import format_pssm
from triasa.core import limits
from triasa.core.contexts import decode_sequence
from triasa.core.errors import InputError
from triasa.formats.sequence.a3m import read_a3m
from triasa.formats.sequence.fasta import parse_fasta, read_fasta
from triasa.formats.sequence.pssm import read_pssm


@pytest.mark.parametrize(
    "text",
    [
        ">a one\nMKVL\nXBZU\n>a two\nWE\n",
        "\ufeff>a\r\nmkvl\r\nxbzu*\r\n\r\n>a\r\nWE",
        ">a\rMKVLXBZU\r>a\rWE\r",
        "; a comment\n\n> a\n  1 MKVL XBZU  \n\ufeff>a\n-W--E.\n",
    ],
)
def test_fasta_formatting_variants(write_file, text):
    expected = [("a", "MKVLXBZU"), ("a", "WE")]
    assert list(read_fasta(write_file("input", text))) == expected
    assert list(read_fasta(write_file("a.fa.gz", gzip.compress(text.encode())))) == expected


@settings(max_examples=30)
@given(st.lists(st.text("DEFHIKLMPQRSVWYX", min_size=1, max_size=200), min_size=1, max_size=5))
def test_fasta_round_trip_with_biopython(sequences):
    from Bio.Seq import Seq

    records = [
        SeqIO.SeqRecord(Seq(text), f"sp|P{index}|N", description="a b")
        for index, text in enumerate(sequences)
    ]
    text = "".join(record.format("fasta") for record in records)
    assert list(parse_fasta(text)) == [(record.id, str(record.seq)) for record in records]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no sequence"),
        ("MKVL\n", "title line"),
        ("<html>", "title line"),
        (">a\nMKVL".encode("utf-16"), "UTF-8"),
        (">a\n>b\nMK\n", "a: the sequence is empty"),
        (">a\nMK*VL\n", r"stop \(\*\) inside the sequence, at position 3"),
        (">a\nMK?L\n", "'\\?' is not a residue"),
        (">a\nMet Lys Vla\n", "three-letter codes, but 'Vla'"),
        (">P1;a\n" + "MKVL" * 15 + "\nWE*\n", "description line"),
        (">a\nMKß\n", "not a residue"),
        (">gene\nATGGCGTACGNNTTAGC\n", "nucleotide"),
        (">rna\nauggcguacguuagc\n", "nucleotide"),
        (">a\n" + "M" * (limits.MAX_SEQUENCE_LENGTH + 1), "limit"),
        (">a\n" + "M" * (limits.MAX_SEQUENCE_LENGTH * 11), "limit"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_fasta_names_file_and_cause(write_file, content, cause):
    with pytest.raises(InputError, match=f"input: .*{cause}"):
        list(read_fasta(write_file("input", content)))


def test_repeats_of_small_residues_are_peptides():
    assert [text for _, text in parse_fasta(">a\nAAAAAAAAAAAA\n>b\nGAGAGAGAGAGA")] == ["A" * 12, "GA" * 6]


@pytest.mark.parametrize(("width", "newline"), [(4, "\n"), (3, "\r\n")])
def test_pssm_columns_are_reordered_and_may_lack_separators(write_file, width, newline):
    scores = np.random.default_rng(0).integers(-13, 14, (7, 20))
    text = format_pssm("MKVLXWE", scores, width).replace("\n", newline)
    sequence, actual = read_pssm(write_file("input", text))
    assert sequence == "MKVLXWE"
    assert (actual == scores).all()


def test_malformed_pssm(write_file):
    lines = format_pssm("MKVL", np.zeros((4, 20))).splitlines()
    lines[4] = lines[4][:40]
    with pytest.raises(InputError, match="position 2 is missing or malformed"):
        read_pssm(write_file("input", "\n".join(lines)))
    with pytest.raises(InputError, match="not a PSI-BLAST"):
        read_pssm(write_file("input", ">a\nMKVL\n"))


def test_a3m_drops_insertions_and_annotations(write_file):
    text = "#4\t1\n>ss_pred\nCHHC\n>query\nMK\nVL\n>hit\n-RaaI.L\n\0"
    sequence, rows = read_a3m(write_file("input", text))
    assert (sequence, [decode_sequence(row) for row in rows]) == ("MKVL", ["MKVL", "XRIL"])
    with pytest.raises(InputError, match="hit has 3 aligned columns"):
        read_a3m(write_file("input", ">query\nMKVL\n>hit\nMKV\n"))


@pytest.mark.parametrize("annotation_id", ["ss_psipred", "aa_pred", "sa_dssp", "ss_conf"])
def test_annotation_records_are_not_sequences(write_file, annotation_id):
    path = write_file("input", f">{annotation_id} PSIPRED\nCHHC\n>aa_1\nMKVL\n>{annotation_id}\nCCCC\n")
    sequence, rows = read_a3m(path)
    assert (sequence, len(rows)) == ("MKVL", 1)
    assert list(read_fasta(path)) == [("aa_1", "MKVL")]


@pytest.mark.parametrize(
    "text",
    ["MKVL:WE", "MKVL/WE", "MKVL*:\nWE*", "mk\nvl/\nwe/\n", "Met Lys Val Leu / Trp Glu", "MKVL::WE\n//"],
)
def test_separators_split_a_record_into_chains(text):
    assert list(parse_fasta(f">a\n{text}\n>b\nMK/")) == [("a_1", "MKVL"), ("a_2", "WE"), ("b", "MK")]


@pytest.mark.parametrize(
    "description", ["Lysozyme from hen", "", "structureX:1aki:1:A:129:A::::", "LYSOZYME"]
)
def test_pir_description_is_not_sequence(description):
    text = f">P1;a\n{description}\nMKVL\nWE*\n>F1;b\n{description}\nMK*\n"
    assert list(parse_fasta(text)) == [("a", "MKVLWE"), ("b", "MK")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Met Lys Val", "MKV"),
        ("1 MET LYS\n3 VAL", "MKV"),
        ("met-lys-val", "MKV"),
        ("Met, Lys, Val", "MKV"),
        ("MetLys\nValTer", "MKV"),
        ("METLYSVAL", "MKV"),
        ("AlaAla", "AA"),
        ("ALAALA", "ALAALA"),
        ("MET", "MET"),
        ("MKV LAE SER DWK", "MKVLAESERDWK"),
        ("METLYSVALK", "METLYSVALK"),
    ],
)
def test_three_letter_codes(text, expected):
    assert list(parse_fasta(f">a\n{text}\n")) == [("a", expected)]


def test_ids_in_another_encoding_are_errors_but_descriptions_are_ignored(write_file):
    text = ">protéine\nMK\n>protèine\nWE\n>a protéine\nVL\n"
    errors = []
    assert list(read_fasta(write_file("input", text.encode("cp1252")), errors.append)) == [("a", "VL")]
    assert ["Windows-1252" in str(error) for error in errors] == [True, True]
    assert [record_id for record_id, _ in read_fasta(write_file("input", text))] == [
        "protéine",
        "protèine",
        "a",
    ]
