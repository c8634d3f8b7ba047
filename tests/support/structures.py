"""Small structures with ideal geometry, as lists of atoms and as PDB or mmCIF text."""

from datetime import date
from typing import NamedTuple

import numpy as np

HELIX, STRAND = (-60.0, -45.0), (-130.0, 135.0)

# After CB: an atom, its three reference atoms, then bond length, angle and torsion.
_GAMMA = "CG N CA CB 1.52 114 180"
_RING = f"{_GAMMA}; CD1 CA CB CG 1.39 120 90; CD2 CA CB CG 1.39 120 -90; CE1 CB CG CD1 1.39 120 180; " + (
    "CE2 CB CG CD2 1.39 120 180; CZ CG CD1 CE1 1.39 120 0"
)
_DELTA = f"{_GAMMA}; CD CA CB CG 1.52 112 180"
_RESIDUES = {
    "A": ("ALA", ""),
    "C": ("CYS", "SG N CA CB 1.81 114 -60"),
    "D": ("ASP", f"{_GAMMA}; OD1 CA CB CG 1.25 119 -60; OD2 CA CB CG 1.25 119 120"),
    "E": ("GLU", f"{_DELTA}; OE1 CB CG CD 1.25 119 0; OE2 CB CG CD 1.25 119 180"),
    "F": ("PHE", _RING),
    "G": ("GLY", ""),
    "H": (
        "HIS",
        f"{_GAMMA}; ND1 CA CB CG 1.38 123 -75; CD2 CA CB CG 1.36 131 105; CE1 CB CG ND1 1.32 109 180; "
        "NE2 CB CG CD2 1.37 107 180",
    ),
    "I": ("ILE", "CG1 N CA CB 1.53 110 -60; CG2 N CA CB 1.53 110 178; CD1 CA CB CG1 1.52 114 170"),
    "K": ("LYS", f"{_DELTA}; CE CB CG CD 1.52 112 180; NZ CG CD CE 1.49 112 180"),
    "L": ("LEU", f"{_GAMMA}; CD1 CA CB CG 1.52 111 60; CD2 CA CB CG 1.52 111 180"),
    "M": ("MET", f"{_GAMMA}; SD CA CB CG 1.81 113 180; CE CB CG SD 1.79 101 70"),
    "N": ("ASN", f"{_GAMMA}; OD1 CA CB CG 1.23 121 -60; ND2 CA CB CG 1.33 116 120"),
    "P": ("PRO", "CG N CA CB 1.49 100 30; CD CA CB CG 1.50 103 -35"),
    "Q": ("GLN", f"{_DELTA}; OE1 CB CG CD 1.23 121 0; NE2 CB CG CD 1.33 116 180"),
    "R": (
        "ARG",
        f"{_DELTA}; NE CB CG CD 1.46 112 180; CZ CG CD NE 1.33 125 180; NH1 CD NE CZ 1.33 120 0; "
        "NH2 CD NE CZ 1.33 120 180",
    ),
    "S": ("SER", "OG N CA CB 1.42 111 -60"),
    "T": ("THR", "OG1 N CA CB 1.43 109 -60; CG2 N CA CB 1.53 111 180"),
    "V": ("VAL", "CG1 N CA CB 1.53 111 180; CG2 N CA CB 1.53 111 -60"),
    "W": (
        "TRP",
        f"{_GAMMA}; CD1 CA CB CG 1.37 127 90; CD2 CA CB CG 1.43 127 -90; NE1 CB CG CD1 1.38 110 180; "
        "CE2 CB CG CD2 1.41 107 180; CE3 CB CG CD2 1.40 134 0; CZ2 CG CD2 CE2 1.40 122 180; "
        "CZ3 CG CD2 CE3 1.39 119 180; CH2 CD2 CE2 CZ2 1.37 118 0",
    ),
    "Y": ("TYR", f"{_RING}; OH CD1 CE1 CZ 1.38 120 180"),
    "X": ("UNK", ""),
}


class Atom(NamedTuple):
    name: str
    residue: str
    chain: str
    resnum: int
    xyz: tuple
    icode: str = ""
    altloc: str = ""
    hetero: bool = False
    element: str | None = None  # the name's first letter unless given


def _compute_position(a, b, c, length, angle, torsion):
    bond_direction = (c - b) / np.linalg.norm(c - b)
    normal = np.cross(b - a, bond_direction)
    normal /= np.linalg.norm(normal)
    angle, torsion = np.radians([angle, torsion])
    perpendicular = np.cos(torsion) * np.cross(normal, bond_direction) + np.sin(torsion) * normal
    return c + length * (np.sin(angle) * perpendicular - np.cos(angle) * bond_direction)


def build_peptide(sequence, chain="A", *, first=1, angles=STRAND, shift=(0, 0, 0)):
    """All heavy atoms of a chain; `angles` is one (phi, psi), or one for each residue."""
    atoms = []
    n, ca, c = np.array([[0, 0, 0], [1.458, 0, 0], [2.009, 1.422, 0]])
    angles = np.broadcast_to(angles, (len(sequence), 2))
    for i, letter in enumerate(sequence):
        residue, side_chain = _RESIDUES[letter]
        if i:
            n = _compute_position(n, ca, c, 1.329, 116.2, angles[i - 1, 1])
            ca, previous_c = _compute_position(ca, c, n, 1.458, 121.7, 180), c
            c = _compute_position(previous_c, n, ca, 1.525, 111.2, angles[i, 0])
        positions = {
            "N": n,
            "CA": ca,
            "C": c,
            "O": _compute_position(n, ca, c, 1.231, 120.5, angles[i, 1] + 180),
        }
        if letter != "G":
            positions["CB"] = _compute_position(n, c, ca, 1.53, 110.1, 122.7)
        for internal_coordinates in filter(None, side_chain.split("; ")):
            name, *rest = internal_coordinates.split()
            positions[name] = _compute_position(
                *(positions[other] for other in rest[:3]), *map(float, rest[3:])
            )
        atoms += [
            Atom(name, residue, chain, first + i, tuple(xyz + shift)) for name, xyz in positions.items()
        ]
    return atoms


def _get_element(atom):
    return atom.name[0] if atom.element is None else atom.element


def format_pdb_records(atoms):
    """ATOM and HETATM lines without a header."""
    lines = []
    for serial, atom in enumerate(atoms, 1):
        name = atom.name if len(atom.name) == 4 or len(_get_element(atom)) == 2 else f" {atom.name}"
        xyz = "".join(f"{value:8.3f}" for value in atom.xyz)
        lines.append(
            f"{'HETATM' if atom.hetero else 'ATOM':6}{serial % 100_000:5} "
            f"{name:4}{atom.altloc:1}{atom.residue.rjust(3):4}"
            f"{atom.chain:1}{atom.resnum:4}{atom.icode:1}   {xyz}"
            f"  1.00 20.00          {_get_element(atom):>2}  \n"
        )
    return "".join(lines)


def format_pdb(atoms, *, method=None, resolution=None, r_factor=None, deposited: date | None = None):
    lines = []
    if deposited:
        lines.append(f"HEADER    {'PEPTIDE':40}{deposited:%d-%b-%y}".upper())
    if method:
        lines.append(f"EXPDTA    {method}")
    if resolution:
        lines.append(f"REMARK   2 RESOLUTION.    {resolution:.2f} ANGSTROMS.")
    if r_factor:
        lines.append(f"REMARK   3   R VALUE            (WORKING SET) : {r_factor:.3f}")
    return "".join(f"{line:80}\n" for line in lines) + format_pdb_records(atoms) + "END\n"


def format_mmcif(atoms, *, method=None, resolution=None, r_factor=None, deposited: date | None = None):
    """Label chains and numbers differ from the author's, as they do in wwPDB's files."""
    header_values = {
        "pdbx_database_status.recvd_initial_deposition_date": deposited,
        "exptl.method": method and f"'{method}'",
        "refine.ls_d_res_high": resolution,
        "refine.ls_R_factor_R_work": r_factor,
    }
    lines = ["data_test", *(f"_{tag} {value}" for tag, value in header_values.items() if value), "loop_"]
    tags = """group_PDB id type_symbol label_atom_id label_alt_id label_comp_id label_asym_id label_seq_id
        pdbx_PDB_ins_code Cartn_x Cartn_y Cartn_z occupancy B_iso_or_equiv auth_seq_id auth_asym_id
        pdbx_PDB_model_num"""
    lines += [f"_atom_site.{tag}" for tag in tags.split()]
    chains, numbers = {}, {}
    for serial, atom in enumerate(atoms, 1):
        label = chains.setdefault(atom.chain, f"L{len(chains)}")
        number = numbers.setdefault((atom.chain, atom.resnum, atom.icode), len(numbers) + 1)
        xyz = " ".join(f"{value:.3f}" for value in atom.xyz)
        lines.append(
            f"{'HETATM' if atom.hetero else 'ATOM'} {serial} {_get_element(atom) or '?'} "
            f'"{atom.name}" {atom.altloc or "."} '
            f"{atom.residue} {label} {number} {atom.icode or '?'} {xyz} 1.00 20.00 "
            f"{atom.resnum} {atom.chain or repr('')} 1"
        )
    return "\n".join(lines) + "\n#\n"


def build_peptide_pdb(sequence, chain="A", *, first=1, angles=STRAND, shift=(0, 0, 0), **header):
    """A one-chain PDB file; `header` takes method, resolution, r_factor and deposited."""
    return format_pdb(build_peptide(sequence, chain, first=first, angles=angles, shift=shift), **header)


def build_peptide_mmcif(sequence, chain="A", *, first=1, angles=STRAND, shift=(0, 0, 0), **header):
    return format_mmcif(build_peptide(sequence, chain, first=first, angles=angles, shift=shift), **header)
