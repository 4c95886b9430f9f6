"""What a search is for, and what it makes of each constitution that it meets."""

from dataclasses import dataclass

import numpy as np

from shiftdb._util.arrays import Floats, Table
from shiftdb.propose import screen
from shiftdb.propose.constitutions import Constitutions
from shiftdb.propose.constraints import Constraints
from shiftdb.propose.misfit import Misfit
from shiftdb.propose.molecules import molecule_of, pi_bonds
from shiftdb.propose.pool import ENTRY, Pool
from shiftdb.propose.screen import shipped_screen

# By judgement, from what outranked the right structure in training cases.
WEIGHTS = {"misfit": 1.0, "rarity": 0.6, "oddness": 0.45, "handicap": 1.0}
WEIGHTS |= {"distance": 0.5, "retyped": 1.2}
# The network has seen no heaps of rare atoms, and would take some cages for likelier than any real
# compound. This bound for each atom, which rises with the rarity, holds for the training cases.
_LEAST_ODDNESS = -2.0
_OF_FORMULA = ["handicap", "usual_oddness"]
_UNMET = 8.0  # for each required part that is lacking; the search must be able to pass through


@dataclass(frozen=True, eq=False)
class Problem:
    misfit: Misfit
    constraints: Constraints
    start: Constitutions | None = None
    """The chemist's structure."""

    def scored(self, batch: Constitutions, isomers: Table | None = None) -> Pool:
        """`isomers` are the entries from which they inherit what belongs to their formula."""
        outputs, entries = shipped_screen().outputs(batch), np.zeros(len(batch), ENTRY)
        entries["identity"] = batch.identities()
        if isomers is not None:
            entries[_OF_FORMULA] = isomers[_OF_FORMULA]
        entries["misfit"] = self.misfit.costs(batch, outputs)
        entries["rarity"] = shipped_screen().rarities(batch)
        present = batch.kinds > 0
        oddness = (outputs[..., screen.ODDNESS] * present).sum(axis=1)
        floor = _LEAST_ODDNESS * (present.sum(axis=1) - entries["rarity"])
        entries["oddness"] = np.maximum(oddness, floor) - entries["usual_oddness"]
        if self.start:
            entries["distance"], entries["retyped"] = distances(self.start, batch)
        entries["cost"] = sum(weight * entries[name] for name, weight in WEIGHTS.items())
        return Pool(batch, outputs, entries)

    def admitted(self, pool: Pool) -> Pool:
        """Those whose bonds can be drawn, and that have no forbidden part."""
        batch = pool.batch
        rows = zip(batch.links.tolist(), batch.unsaturations.tolist(), strict=True)
        pool = pool[np.array([pi_bonds(*row) is not None for row in rows], bool)]
        if not self.constraints:
            return pool
        unmet = [self.constraints.unmet(molecule_of(pool.batch, row)) for row in range(len(pool))]
        pool.entries["cost"] += _UNMET * np.array(unmet)
        return pool[np.isfinite(unmet)]

    def blame(self, pool: Pool) -> Floats:
        """For each atom, how much an edit there promises."""
        costs, _ = self.misfit.by_atom(pool.batch, pool.outputs)
        costs = costs.clip(0, 6) + WEIGHTS["rarity"] * shipped_screen().atom_rarities(pool.batch)
        costs += pool.batch.around(costs).sum(axis=0) / 3
        return np.asarray(costs + 0.5)


def distances(start: Constitutions, batch: Constitutions) -> tuple[Floats, Floats]:
    """How many new environments each has, on a scale that flattens; and the start's lost types.

    A structure that proves wrong mostly has the right numbers of CH3, CH2, CH and C, as those
    came from a DEPT or an HSQC.
    """
    new = [~np.isin(*own) for own in zip(batch.environments, start.environments, strict=True)]
    theirs, ours = (one.kinds.astype(np.int16) * 8 + one.hydrogens for one in (batch, start))
    types, counts = np.unique(ours[start.kinds > 0], return_counts=True)
    lost = (counts - (theirs[..., None] == types).sum(axis=1)).clip(0).sum(axis=1)
    return 2 * np.sqrt((sum(new) * (batch.kinds > 0)).sum(axis=1), dtype=np.float32), lost
