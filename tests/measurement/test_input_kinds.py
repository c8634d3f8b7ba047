"""Each kind of structure file gives the rows of its ordinary form."""

import io
import re

import numpy as np
import pytest

import triasa
from support.residue_rows import (
    WRITERS,
    convert_to_binary_cif,
    format_columns,
    format_sequence,
    measure_bytes,
    measure_text,
)
from support.structures import (
    HELIX,
    Atom,
    build_peptide,
    build_peptide_mmcif,
    format_mmcif,
    format_pdb,
    format_pdb_records,
)
from triasa.core.errors import InputError, NoProteinError

SEQUENCE = "MHCDIKSAEG"
CLEAN = build_peptide(SEQUENCE, angles=HELIX)
IDS = ("chain", "resnum", "icode")


@pytest.fixture(params=WRITERS)
def format(request):
    return request.param


@pytest.fixture
def measure(format):
    return lambda atoms, chains=None: measure_text(WRITERS[format](atoms), format, chains)


def get_clean_columns(**options):
    return format_columns(measure_text(format_pdb(CLEAN)), **options)


def move_atom(atom, offset, **changes):
    return atom._replace(xyz=tuple(np.add(atom.xyz, offset)), **changes)


def change_residue(atoms, number, /, **changes):
    return [atom._replace(**changes) if atom.resnum == number else atom for atom in atoms]


def build_nucleotide(residue, xyz, names=("P", "C3'", "C1'"), **fields):
    """The first atom is at xyz; the others lie further along z."""
    return [
        Atom(name, residue, "D", 1, tuple(np.add(xyz, (0, 0, 2 * k))), **fields)
        for k, name in enumerate(names)
    ]


def test_coordinates_are_enough():
    header, residues = measure_bytes(format_pdb_records(CLEAN).encode(), "pdb")
    assert (header.method, header.resolution, header.deposited) == (None, None, None)
    assert format_sequence(residues) == SEQUENCE
    assert residues.complete.all()
    assert format_columns(measure_text(format_mmcif(CLEAN), "mmcif")) == format_columns(residues)


def test_mmcif_needs_only_names_numbers_and_coordinates():
    tags = ["auth_atom_id", "auth_comp_id", "auth_asym_id", "auth_seq_id", "Cartn_x", "Cartn_y", "Cartn_z"]
    rows = [f"{a.name} {a.residue} A {a.resnum} " + " ".join(f"{v:.3f}" for v in a.xyz) for a in CLEAN]
    text = "\n".join(["data_x", "loop_", *(f"_atom_site.{tag}" for tag in tags), *rows])
    assert format_columns(measure_text(text, "mmcif")) == get_clean_columns()
    assert format_columns(measure_text(text.replace("auth_", "label_"), "mmcif")) == get_clean_columns()
    with pytest.raises(InputError, match=r"no atom_site\.Cartn_y"):
        measure_text(text.replace("Cartn_y", "other"), "mmcif")


def test_binary_cif_gives_the_rows_and_header_of_mmcif():
    text = format_mmcif(CLEAN + build_nucleotide("DA", (0, 0, 3)), method="X-RAY DIFFRACTION", resolution=1.5)
    data = convert_to_binary_cif(text)
    header, residues = measure_bytes(data, "bcif")
    assert header == measure_bytes(text.encode(), "mmcif")[0]
    assert format_columns(residues) == format_columns(measure_text(text, "mmcif"))
    with pytest.raises(InputError, match="cut off"):
        measure_bytes(data[:-100], "bcif")


@pytest.mark.parametrize(
    "transform",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        lambda text: re.sub(" +\n", "\n", text),
        lambda text: "\n\n" + text + "\n\n",
        str.rstrip,
    ],
)
def test_line_ends_and_padding_change_nothing(format, transform):
    assert format_columns(measure_text(transform(WRITERS[format](CLEAN)), format)) == get_clean_columns()


@pytest.mark.parametrize("element", [None, ""])
@pytest.mark.parametrize("name", ["H", "HA2", "1HB", "HG", "HG11", "HE21", "D", "DD21", "2DB"])
def test_hydrogen_and_deuterium_are_dropped(measure, name, element):
    atoms = []
    for atom in CLEAN:
        atoms.append(atom._replace(element=element))
        if atom.name == "CA":
            atoms.append(
                move_atom(atom, 0.6, name=name, element=name.lstrip("12")[0] if element is None else "")
            )
    assert format_columns(measure(atoms)) == get_clean_columns()


def test_old_files_with_line_numbers_in_the_element_column():
    lines = ["HEADER".ljust(62) + "1ABC", *format_pdb_records(CLEAN).splitlines(), "END"]
    text = "".join(f"{line[:72]:72}1ABC{number:4}\n" for number, line in enumerate(lines, 995))
    assert format_columns(measure_text(text)) == get_clean_columns()


@pytest.mark.parametrize("layout", ["by atom", "by residue", "at the end"])
@pytest.mark.parametrize("other", ["SER", "TRP"])
def test_only_the_first_conformer_counts(measure, layout, other):
    before, after = [a for a in CLEAN if a.resnum < 7], [a for a in CLEAN if a.resnum > 7]
    first = [a._replace(altloc="B") for a in CLEAN if a.resnum == 7]
    second = [move_atom(a, 1.3, altloc="A", residue=other) for a in first]
    atoms = {
        "by atom": before + [a for pair in zip(first, second, strict=True) for a in pair] + after,
        "by residue": before + first + second + after,
        "at the end": before + first + after + second,
    }[layout]
    assert format_columns(measure(atoms)) == get_clean_columns()


def test_neighbours_never_come_from_numbers(measure):
    ids = [
        (-2, ""),
        (-1, ""),
        (52, ""),
        (52, "A"),
        (52, "B"),
        (900, ""),
        (7, ""),
        (7, "A"),
        (0, ""),
        (52, "C"),
    ]
    residues = measure([a._replace(resnum=ids[a.resnum - 1][0], icode=ids[a.resnum - 1][1]) for a in CLEAN])
    assert list(zip(residues.resnum.tolist(), residues.icode.tolist(), strict=True)) == ids
    assert format_columns(residues, without=IDS) == get_clean_columns(without=IDS)
    assert (
        format_sequence(measure(build_peptide("AG") + build_peptide("KL", first=3, shift=(0, 0, 20))))
        == "AG/KL"
    )


@pytest.mark.parametrize("chain", ["a", "1", ""])
def test_chain_ids_are_the_authors(measure, chain):
    atoms = build_peptide("AG") + build_peptide("KL", chain, shift=(0, 0, 20))
    assert measure(atoms).chain.tolist() == ["A", "A", chain, chain]
    assert format_sequence(measure(atoms, [chain])) == "KL"


@pytest.mark.parametrize("chain", ["AB", "1e10", "A-2", "heavy_chain_of_antibody"])
def test_long_chain_ids(chain):
    assert set(measure_text(format_mmcif(build_peptide("AG", chain)), "mmcif").chain) == {chain}


def test_two_letter_chain_ids_in_pdb_files():
    residues = measure_text(re.sub(r"(?m)^(ATOM.{16}) A", r"\1AB", format_pdb(CLEAN)))
    assert set(residues.chain) == {"AB"}
    assert format_sequence(residues) == SEQUENCE


def test_chains_without_ids_that_repeat_numbers():
    first, second = build_peptide("AGSK", ""), build_peptide("AWSK", "", shift=(0, 0, 6))
    expected = format_columns(
        measure_text(format_pdb(first + [a._replace(chain="B") for a in second])), without=IDS
    )
    assert format_columns(measure_text(format_pdb(first + second)), without=IDS) == expected
    assert format_columns(measure_text(format_mmcif(first + second), "mmcif"), without=IDS) == expected
    assert (
        format_columns(
            measure_text(format_pdb_records(first) + "TER\n" + format_pdb_records(second)), without=IDS
        )
        == expected
    )
    unseparated = measure_text(format_pdb_records(first) + format_pdb_records(second))
    assert format_columns(unseparated, without=IDS) == expected
    assert unseparated.chain.tolist() == list("AAAABBBB")


def test_selenomethionine_is_methionine(measure):
    atoms = [a._replace(name="SE", element="SE") if a.name == "SD" else a for a in CLEAN]
    assert (
        format_columns(measure(change_residue(atoms, 1, residue="MSE", hetero=True))) == get_clean_columns()
    )


@pytest.mark.parametrize("name", ["HYP", "UNK", "ASX", "SEP"])
def test_other_residues_are_x_and_still_shield(measure, name):
    residues = measure(change_residue(CLEAN, 4, residue=name, hetero=True))
    assert format_sequence(residues) == "MHCXIKSAEG"
    assert residues.complete[3] == -1
    assert format_columns(residues, without=["aa", "complete"]) == get_clean_columns(
        without=["aa", "complete"]
    )


@pytest.mark.parametrize("chain", ["A", ""])
@pytest.mark.parametrize(
    "names", [("MET", "HIE", "CYX", "ASH"), ("MET", "HSD", "CYM", "ASP"), ("NMET", "HISD", "CYS2", "ASPH")]
)
def test_force_field_residue_names(measure, names, chain):
    atoms = [a._replace(chain=chain, name="CD" if a.name == "CD1" else a.name) for a in CLEAN]
    for number, name in enumerate(names, 1):
        atoms = change_residue(atoms, number, residue=name)
    assert format_columns(measure(atoms)) == get_clean_columns() | {"chain": [chain] * 10}


@pytest.mark.parametrize(("first", "second"), [("OT1", "OT2"), ("O1", "O2"), ("OC1", "OC2")])
def test_force_field_terminal_oxygens(measure, first, second):
    extra = move_atom(CLEAN[-1], (0, 2.2, 0), name="OXT")
    renamed = [*CLEAN[:-1], CLEAN[-1]._replace(name=first), extra._replace(name=second)]
    assert format_columns(measure(renamed)) == format_columns(measure([*CLEAN, extra])) != get_clean_columns()


def test_a_missing_side_chain_atom_is_flagged(measure):
    assert measure([a for a in CLEAN if a.name != "NZ"]).complete.tolist() == [1] * 5 + [0] + [1] * 4


@pytest.mark.parametrize("missing", ["N", "CA", "C", "O"])
def test_a_residue_without_its_backbone_is_omitted_and_shields_nothing(format, missing):
    atoms = [a for a in CLEAN if (a.resnum, a.name) != (5, missing)]
    text = WRITERS[format](atoms)
    residues = measure_text(text, format)
    assert triasa.rsa(io.StringIO(text)).attrs["omitted"]["incomplete_residues"] == 1
    assert format_sequence(residues) == "MHCD/KSAEG"
    assert format_columns(residues) == format_columns(
        measure_text(format_pdb([a for a in CLEAN if a.resnum != 5]))
    )
    assert np.isnan([residues.psi[3], residues.phi[4]]).all()


def test_a_ca_only_chain_is_omitted(format):
    trace = [a for a in build_peptide("AAA", "B", shift=(0, 0, 4)) if a.name == "CA"]
    text = WRITERS[format](CLEAN + trace)
    residues = measure_text(text, format)
    assert triasa.rsa(io.StringIO(text)).attrs["omitted"]["incomplete_residues"] == 3
    assert format_columns(residues) == get_clean_columns()


@pytest.mark.parametrize("name", ["PHE", "SAH"])
def test_ligands_with_backbone_names_are_not_measured(measure, name):
    ligand = change_residue(build_peptide("F", first=200, shift=(0, 0, 4)), 200, residue=name, hetero=True)
    water = Atom("O", "HOH", "A", 300, (0, 3, 3), hetero=True)
    assert format_columns(measure([*CLEAN, *ligand, water])) == get_clean_columns()
    assert format_columns(measure([water, *CLEAN, *ligand])) == get_clean_columns()


def test_ter_tells_a_peptide_ligand_from_a_polymer_of_non_standard_residues():
    d_peptide = [
        a._replace(hetero=True, residue="DAL") for a in build_peptide("AA", first=200, shift=(0, 0, 9))
    ]
    assert (
        format_sequence(measure_text(format_pdb_records(CLEAN) + "TER\n" + format_pdb_records(d_peptide)))
        == SEQUENCE
    )
    assert format_sequence(measure_text(format_pdb_records(CLEAN + d_peptide) + "TER\n")) == SEQUENCE + "/XX"
    free = build_peptide("F", first=200, shift=(0, 0, 9))
    assert (
        format_sequence(measure_text(format_pdb_records(CLEAN) + "TER\n" + format_pdb_records(free)))
        == SEQUENCE
    )


def test_ter_inside_a_chain_loses_nothing():
    rest = build_peptide("KL", first=20, shift=(0, 0, 20))
    assert (
        format_sequence(measure_text(format_pdb_records(CLEAN) + "TER\n" + format_pdb_records(rest)))
        == SEQUENCE + "/KL"
    )


def test_lone_polymer_residues_are_measured(measure):
    lone = change_residue(build_peptide("S", first=-5, shift=(0, 0, 20)), -5, residue="SEP", hetero=True)
    assert (
        format_sequence(measure(lone + CLEAN + build_peptide("K", first=20, shift=(0, 0, -20))))
        == f"X/{SEQUENCE}/K"
    )


def test_only_the_first_model_counts():
    first, second = format_pdb_records(CLEAN), format_pdb_records(build_peptide(SEQUENCE))
    assert (
        format_columns(measure_text(f"MODEL        7\n{first}ENDMDL\nMODEL        8\n{second}ENDMDL\n"))
        == get_clean_columns()
    )
    assert format_columns(measure_text(f"{first}END\n{second}END\n")) == get_clean_columns()
    rows = re.findall(r"(?m)^ATOM.* ", format_mmcif(build_peptide(SEQUENCE)))
    assert (
        format_columns(measure_text(format_mmcif(CLEAN) + "".join(f"{row}2\n" for row in rows), "mmcif"))
        == get_clean_columns()
    )


def test_over_99999_atoms():
    helix = build_peptide("W" * 10, angles=HELIX)
    single = measure_text(format_pdb(helix))
    copies = []
    for k, offset in enumerate(np.ndindex(9, 9, 9)):
        copies += [move_atom(a, np.multiply(offset, 32), resnum=10 * k + a.resnum) for a in helix]
    residues = measure_text(format_pdb(copies))
    assert len(copies) > 99_999
    assert residues.ss.tolist() == single.ss.tolist() * 729
    assert residues.asa == pytest.approx(np.tile(single.asa, 729), abs=0.7)  # float32 can move a point or two


def test_an_isolated_atom_adds_a_full_sphere(measure):
    far = measure([*CLEAN, CLEAN[-1]._replace(name="OXT", xyz=(9999.999, 9999.999, -999.999))])
    assert far.asa - measure(CLEAN).asa == pytest.approx([0] * 9 + [4 * np.pi * 3.2**2], abs=0.011)


def test_two_atoms_at_one_position(measure):
    residues = measure([*CLEAN, CLEAN[-1]._replace(name="OXT")])
    assert format_sequence(residues) == SEQUENCE
    assert residues.asa[-1] > measure(CLEAN).asa[-1]


@pytest.mark.parametrize(
    ("atoms", "cause"),
    [
        (build_nucleotide("DA", (0, 0, 0)), "only nucleic acid"),
        ([a for a in CLEAN if a.name == "CA"], "CA-only"),
        ([Atom("CA", "CA", "A", 1, (1, 2, 3), hetero=True, element="CA")], "holds no protein$"),
        ([Atom("O", "HOH", "A", 1, (1, 2, 3), hetero=True)], "holds no protein$"),
    ],
)
def test_no_protein_names_the_cause(measure, atoms, cause):
    with pytest.raises(NoProteinError, match=cause):
        measure(atoms)


def test_selected_chains_are_measured_alone(measure):
    atoms = CLEAN + build_peptide("WW", "B", shift=(0, 0, 6)) + build_nucleotide("DA", (0, 0, 90))
    assert format_columns(measure(atoms, ["A"])) == get_clean_columns()
    assert measure(atoms).asa[:10].sum() < measure(CLEAN).asa.sum()
    with pytest.raises(InputError, match="no chain 'b'; its chains are 'A', 'B', 'D'"):
        measure(atoms, ["A", "b"])
    with pytest.raises(NoProteinError, match="in chain 'D'"):
        measure(atoms, ["D"])


@pytest.mark.parametrize(
    ("distance", "residue", "fields", "binds"),
    [
        (3.49, "DA", {}, 1),
        (3.51, "DA", {}, 0),
        (3.0, "T", {"names": ("P", "C3*", "C1*")}, 1),
        (3.0, "A", {"names": ("P", "C3'", "C1'", "O2'")}, 0),
        (3.0, "DTP", {"hetero": True}, 0),
        (3.0, "DA", {"names": ("H8", "C3'", "C1'")}, 0),
    ],
)
def test_dna_is_bound_but_does_not_shield(measure, distance, residue, fields, binds):
    protein = build_peptide("G") + build_peptide("G", "B", shift=(30, 0, 0))
    protein = [a._replace(xyz=(*a.xyz[:2], 0)) for a in protein]
    atoms = protein + build_nucleotide(residue, (0, 0, distance), **fields)
    assert measure(atoms).binds_dna.tolist() == [binds, 0]
    assert measure(atoms, ["A"]).binds_dna.tolist() == [binds]
    assert measure(atoms).asa.tolist() == measure(protein).asa.tolist()


def test_anisotropic_b_factors_change_nothing():
    text = build_peptide_mmcif("AKW")
    anisotropy = "#\nloop_\n_atom_site_anisotrop.id\n_atom_site_anisotrop.U[1][1]\n1 0.1\n2 0.2\n"
    closing = "#\n_exptl.method 'X-RAY DIFFRACTION'\n"
    header, residues = measure_bytes((text + anisotropy + closing).encode(), "mmcif")
    assert header.method == "X-RAY DIFFRACTION"
    assert residues.asa.tolist() == measure_bytes(text.encode(), "mmcif")[1].asa.tolist()


@pytest.mark.parametrize("name", ["MNZ1", "MN1", "MCB2", "CEN", "LP1", "EP1", "NV", "QZ"])
def test_virtual_sites_are_not_atoms(measure, name):
    atoms = []
    for atom in CLEAN:
        atoms += [atom, move_atom(atom, 1.2, name=name, element="")] if atom.name == "NZ" else [atom]
    assert format_columns(measure(atoms)) == get_clean_columns()


def test_side_chain_records_after_all_backbones(measure):
    atoms = sorted(CLEAN, key=lambda atom: atom.name not in ("N", "CA", "C", "O"))
    assert format_columns(measure(atoms)) == get_clean_columns()


def test_a_patch_renames_only_some_atoms_of_its_residue(measure):
    atoms = [
        a._replace(residue="DISU") if a.residue == "CYS" and a.name in ("CB", "SG") else a for a in CLEAN
    ]
    assert format_columns(measure(change_residue(atoms, 2, residue="H1S"))) == get_clean_columns()


@pytest.mark.parametrize("name", ["O1", "OT1"])
def test_terminal_oxygen_of_a_non_standard_residue(measure, name):
    atoms = change_residue(CLEAN, 10, residue="SAR", hetero=True)
    assert format_columns(measure([*atoms[:-1], atoms[-1]._replace(name=name)])) == format_columns(
        measure(atoms)
    )
