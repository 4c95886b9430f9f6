"""The bonds and atom symbols of a structure, laid out and drawn by RDKit."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from markupsafe import Markup
from rdkit import Chem
from rdkit.Chem import rdCoordGen, rdDepictor, rdMolTransforms
from rdkit.Chem.Draw import rdMolDraw2D

from shiftdb._util.arrays import Reals
from shiftdb.chem.quiet import quiet

_UNIT = 1.5  # RDKit's bond length
# CoordGen draws macrocycles and cages as chemists do, but takes seconds on much larger molecules.
_MAX_COORDGEN_ATOMS = 130
_FONT_PER_BOND, _FONTS = 0.42, (11, 15)  # by eye; the last two in pixels
_PATH = re.compile(r"<path class='(atom|bond)-[^']*' d='([^']*)'")
_NUMBER = re.compile(r"-?\d+\.?\d*")
# Its atoms are C1 to C5, C10, C9, C8, C7, C6, C11, C12, C13 and so on.
_STEROID = Chem.MolFromSmarts(
    "*1~*~*~*~*2~*~1~*3~*4~*~*~2.*~3~*~*5~*~4~*~*~*~5".replace("*", "[#6]")
)
_QUARTER_TURN = np.array([[0.0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])


class Skeleton(NamedTuple):
    """A drawn structure. Lengths are in pixels.

    Attributes:
        paths: SVG elements. Their text is outlines.
        points: Where each atom is, in the molecule's order.
        bond: The length of a bond.
    """

    paths: Markup
    points: Reals
    bond: float

    def outlines(self) -> Iterator[tuple[bool, Reals]]:
        """Yields for each path whether it is a letter, and its corners."""
        for kind, path in _PATH.findall(self.paths):
            yield kind == "atom", np.array(_NUMBER.findall(path), float).reshape(-1, 2)


def laid_out(mol: Chem.Mol, *, upright: bool = False) -> Chem.Mol:
    """Returns a copy with wedges and coordinates, its long axis level unless it is `upright`."""
    placed = Chem.Mol(_level(mol.ToBinary()))
    if upright:
        rdMolTransforms.TransformConformer(placed.GetConformer(), _QUARTER_TURN)
    return placed


@lru_cache(maxsize=256)
def _level(binary: bytes) -> Chem.Mol:
    with quiet:
        mol = rdMolDraw2D.PrepareMolForDrawing(Chem.Mol(binary), wedgeBonds=False)
    rings = mol.GetRingInfo().AtomRings()
    is_plain = len(rings) < 3 and all(len(ring) < 8 for ring in rings) and mol.GetNumAtoms() < 25
    if not is_plain and mol.GetNumAtoms() <= _MAX_COORDGEN_ATOMS:
        rdCoordGen.AddCoords(mol)
    if mol.GetNumBonds():
        rdDepictor.NormalizeDepiction(mol)
        rdDepictor.StraightenDepiction(mol)
    if mol.HasSubstructMatch(_STEROID):
        _turn_as_steroid(mol)
    Chem.WedgeMolBonds(mol, mol.GetConformer())
    return mol


def _turn_as_steroid(mol: Chem.Mol) -> None:
    """Ring A goes to the lower left and ring D to the upper right, so that wedges mean beta."""
    conformer = mol.GetConformer()
    points = conformer.GetPositions()
    match = mol.GetSubstructMatch(_STEROID)
    c5, c10, c13 = (complex(*points[match[place], :2]) for place in (4, 5, 12))
    turned = (points[:, 0] + 1j * points[:, 1] - c5) * 1j * abs(c10 - c5) / (c10 - c5)
    side = np.sign(((c13 - c5) * 1j / (c10 - c5)).real) or 1
    conformer.SetPositions(np.column_stack([side * turned.real, turned.imag, points[:, 2]]))


def extent(mol: Chem.Mol) -> tuple[float, float]:
    """Returns the width and height of a laid out molecule, in bonds."""
    across, down, _ = np.ptp(mol.GetConformer().GetPositions(), axis=0) / _UNIT
    return max(float(across), 0.1), max(float(down), 0.1)


def skeleton(mol: Chem.Mol, bond: float, width: float, height: float) -> Skeleton:
    """Draw a laid out molecule in the middle of a canvas, with bonds no longer than `bond`."""
    drawer = rdMolDraw2D.MolDraw2DSVG(math.ceil(width), math.ceil(height))
    options = drawer.drawOptions()
    options.clearBackground = options.prepareMolsBeforeDrawing = False
    options.fixedBondLength, options.padding = bond / _UNIT, 0.01
    options.fixedFontSize = round(min(max(_FONT_PER_BOND * bond, _FONTS[0]), _FONTS[1]))
    options.bondLineWidth = 1.4 if bond > 24 else 1.1
    options.singleColourWedgeBonds = True
    if hasattr(options, "singleColourBonds"):  # the last RDKit for Intel Macs lacks it
        options.singleColourBonds = True
    # RDKit's own fluorine, sulfur and chlorine are too pale to read.
    options.updateAtomPalette({9: (0, 0.5, 0.5), 16: (0.6, 0.5, 0), 17: (0, 0.5, 0)})
    drawer.DrawMolecule(mol)
    drawer.FinishDrawing()
    paths = drawer.GetDrawingText().partition("<!-- END OF HEADER -->")[2].rpartition("</svg>")[0]
    points = [tuple(drawer.GetDrawCoords(atom)) for atom in range(mol.GetNumAtoms())]
    return Skeleton(Markup(paths), np.array(points), bond)
