"""The published maximum areas (Å²), one value for each amino acid.

ahmad: Ahmad, Gromiha & Sarai 2003, the Ala-X-Ala extended-state area (ESA). tien and tien-empirical:
Tien et al. 2013. sander: Rost & Sander 1994. miller: Miller et al. 1987. rose: Rose et al. 1985.
chothia: Chothia 1976.
"""

import csv

from triasa.core.resources import DATA

_ROWS = list(csv.DictReader((DATA / "scales.csv").read_text(encoding="utf-8").splitlines()))

THREE_LETTER = {row["aa"]: row["name"] for row in _ROWS}
SCALES = {name: [float(row[name]) for row in _ROWS] for name in _ROWS[0] if name not in ("aa", "name")}
# For NACCESS's radii (Hubbard and Thornton 1993), so they are not among the scales for DSSP's areas.
NACCESS_SCALE, NACCESS_SIDE_CHAIN_SCALE = SCALES.pop("naccess"), SCALES.pop("naccess-side-chain")
ESA = "ahmad"
