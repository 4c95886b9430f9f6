"""The encoder's space for queries, with its shifts corrected by the geometric networks.

Stored atoms keep the encoder's vectors, so a database needs no conformers of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from rdkit import Chem

from shiftdb._util.arrays import Floats, Table
from shiftdb.chem.structure import Structure
from shiftdb.encoder.layout import HALF_GAP
from shiftdb.encoder.runtime import LEARNED, Encoder
from shiftdb.features.ensembles import ensemble, usual_starts
from shiftdb.features.open_centres import completions, open_centres
from shiftdb.geometry.runtime import GeometricNetworks
from shiftdb.geometry.strain import strained_atoms

PLACED = np.dtype(
    [
        *((name, LEARNED[name]) for name in LEARNED.names or ()),
        ("embedded", "?"),
        ("strained", "?"),
        ("size", "<i2"),  # of the molecule, without hydrogens
        # The rest are for 13C and for 1H.
        ("gap", "<f4", 2),  # half of it, by the geometric networks alone
        ("disagreement", "<f4", 2),  # between the two kinds of network, and among the geometric
        ("stereo_range", "<f4", 2),  # how far from the shift the farthest diastereomer's is
    ]
)

MOST_DIASTEREOMERS = 8
# The geometric networks' share in the mean with the encoder's, for 13C and for 1H, grows with the
# stereocentres. The ends are the best shares on validation skeletons: flat ones, natural products.
_CENTRES, _SHARES = (0, 6), ((0.25, 0.55), (0.25, 0.35))


@dataclass(frozen=True)
class PlacedSpace:
    encoder: Encoder
    networks: GeometricNetworks
    effort: int = 1
    """A query gets one part in so many of the usual search for conformers."""

    def __getattr__(self, name: str) -> Any:
        """In all else it is the encoder's space."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.encoder, name)

    def query_vectors(
        self, structures: Sequence[Structure], inputs: Sequence[Chem.Mol], conformers: int
    ) -> list[Table]:
        """Rows of `PLACED`. Those of a molecule that will not embed are the encoder's own."""
        found = self.encoder.query_vectors(structures, inputs, conformers)
        return [self._placed(*pair) for pair in zip(structures, found, strict=True)]

    def _placed(self, structure: Structure, learned: Table) -> Table:
        rows = np.zeros(len(learned), PLACED)
        rows[list(LEARNED.names or ())] = learned
        if not (answers := self._by_diastereomer(structure, learned)):
            return rows
        shifts, gaps, disagreements = np.stack(answers, axis=1)
        ppm = shifts.mean(axis=0)
        is_carbon = rows["element"] == 6
        rows["own"]["ppm"][is_carbon], rows["proton"]["ppm"] = ppm[is_carbon, 0], ppm[:, 1]
        rows["gap"], rows["disagreement"] = gaps.mean(axis=0), disagreements.mean(axis=0)
        rows["stereo_range"] = np.abs(shifts - ppm).max(axis=0)
        rows["embedded"], rows["size"] = True, len(structure.graph)
        rows["strained"] = strained_atoms(structure.graph)[structure.symmetry.representatives]
        return rows

    def _by_diastereomer(self, structure: Structure, learned: Table) -> list[Floats]:
        """The answer for each that embeds, by the symmetry classes of the structure as given."""
        if not open_centres(structure):
            answer = self._answer(structure, learned, self.effort)
            return [] if answer is None else [answer]
        isomers = completions(structure, MOST_DIASTEREOMERS)
        classes = np.array(structure.symmetry.class_numbers)
        answers = []
        for isomer, rows in zip(isomers, self.encoder.vectors(isomers), strict=True):
            if (answer := self._answer(isomer, rows, self.effort * len(isomers))) is not None:
                members = np.eye(len(learned), dtype="f4")[classes[list(isomer.input_atoms)]].T
                means = members / members.sum(axis=1, keepdims=True)
                answers.append(means @ answer[:, isomer.symmetry.class_numbers])
        return answers

    def _answer(self, structure: Structure, learned: Table, sharing: int) -> Floats | None:
        """The shifts, half gaps and disagreements, each by symmetry class and nucleus."""
        if not (conformers := ensemble(structure, usual_starts(structure, sharing))):
            return None
        outputs = self.networks.outputs(structure, conformers)
        bonded = np.column_stack([learned["own"]["ppm"], learned["proton"]["ppm"]])
        shares = [np.interp(len(structure.graph.handedness), _CENTRES, ends) for ends in _SHARES]
        changes = outputs[..., 0] - bonded
        return np.stack(
            [
                bonded + changes.mean(axis=0) * shares,
                outputs[..., HALF_GAP].mean(axis=0).clip(0),
                np.sqrt((changes**2).mean(axis=0)),
            ]
        )
