"""The notations for mutations."""

import pytest
from Bio.SeqUtils import seq3
from hypothesis import given
from hypothesis import strategies as st

from triasa.core.contexts import AMINO_ACIDS
from triasa.formats.tables.mutation_notation import Site, parse_mutation_cells, parse_mutations

L99, G100 = Site(None, 99, "", "L"), Site(None, 100, "", "G")
L99_A, G100_A, G100_B = L99._replace(chain="A"), G100._replace(chain="A"), G100._replace(chain="B")

EXPECTED_SITES = [
    ([L99], "L99A|l99a|Leu99Ala|LEU99ALA|L 99 A|L99>A|Leu99→Ala|L99|Leu99|L99A;|L99*|L99=|L99del|L99fs"),
    ([L99], "p.Leu99Ala|p.(Leu99Ala)|p.L99A|p.Leu99Ter|p.Leu99AlafsTer7|NP_000537.3:p.Leu99Ala|TP53:p.L99A"),
    ([L99], "NM_000546.6(TP53):c.296T>C (p.Leu99Pro)"),
    ([L99_A], "A:L99A|A_L99A|A.L99A|LA99G|LeuA99Gly|A:p.Leu99Ala|A:L99"),
    ([L99._replace(chain="A-2")], "A-2:L99A"),
    ([L99._replace(chain="p")], "p:L99A|Lp99A"),
    ([L99._replace(insertion_code="A")], "L99AG|L99aG|Leu99AGly|L99AA"),
    ([Site("H", 100, "B", "Y")], "YH100bA|H:Y100BA"),
    ([Site(None, -3, "", "S")], "S-3A|S−3A|Ser-3Ala"),
    ([L99, G100], "L99A,G100S|L99A:G100S|L99A_G100S|L99A G100S|L99A/G100S|L 99 A, G 100 S|L99A + G100S"),
    ([L99, G100], "p.[Leu99Ala;Gly100Ser]|p.Leu99Ala; p.Gly100Ser"),
    ([L99_A, G100_A], "A:L99A,G100S"),
    ([L99_A, G100_B], "LA99G,GB100S|A:L99A;B:G100S"),
    ([None], "|WT|99|99A|Foo99Ala|L99Foo|B99A|L99A,oops|L99A,G100|c.76A>T|p.Lys23_Val25del|L99A/G|=1+1"),
]


@pytest.mark.parametrize(("expected", "texts"), EXPECTED_SITES)
def test_notations(expected, texts):
    actual = {text: [site for _, site in parse_mutations(text)] for text in texts.split("|")}
    assert actual == dict.fromkeys(actual, expected)


@given(
    wild_type=st.sampled_from(AMINO_ACIDS),
    mutant=st.sampled_from(AMINO_ACIDS),
    chain=st.sampled_from("ABLHRYSEal"),
    number=st.integers(-99, 40_000),
    code=st.sampled_from(["", *"ABFS"]),
)
def test_every_notation_gives_the_same_site(wild_type, mutant, chain, number, code):
    expected = Site(chain, number, code, wild_type)
    for text in (
        f"{chain}:{wild_type}{number}{code}{mutant}",
        f"{wild_type}{chain}{number}{code.lower()}{mutant}",
        f"{chain}:p.{seq3(wild_type)}{number}{code}{seq3(mutant)}",
    ):
        assert [site for _, site in parse_mutations(text)] == [expected]
    assert parse_mutation_cells(seq3(wild_type), f"{number}{code}", "", mutant)[1] == expected._replace(
        chain=None
    )
