"""Where a search begins: stored compounds that resemble the sample, and the chemist's structure."""

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdChemReactions

from shiftdb._util.arrays import Ints
from shiftdb._util.hashing import number_for
from shiftdb.assign.sample import nuclei_of
from shiftdb.chem.graph import build_graph
from shiftdb.chem.quiet import quiet
from shiftdb.index.cache import IndexCache
from shiftdb.nmr.nuclei import CARBON, PROTON, facts_of
from shiftdb.nmr.observations import spectra_of
from shiftdb.nmr.spectrum import PeakList
from shiftdb.propose.molecules import Constitution, constitution_of
from shiftdb.store import reading

# By judgement: how many stored compounds lend their parts, for each way of resembling the sample.
_LENDERS, _ISOMERS = 150, 100
_MISMATCH_PRICES = (0.25, 1.0)
_GRID = 2048

# Groups that synthesis uses far more often than the public data have them.
_USUAL_GROUPS = """
    CN(C)S(=O)(=O)c1ccc(C)cc1 CNS(=O)(=O)c1ccc(C)cc1 CCS(=O)(=O)c1ccccc1 CCS(=O)(=O)c1ccc(C)cc1
    CN(C)S(C)(=O)=O CCS(C)(=O)=O CCS(=O)(=O)F COS(=O)(=O)C(F)(F)F CCS(=O)c1ccccc1 CCSc1ccccc1
    CNC(=O)OC(C)(C)C CN(C)C(=O)OC(C)(C)C CNC(=O)OCc1ccccc1 CN(C)Cc1ccccc1 CCOCc1ccccc1
    CNC(=O)OCC1c2ccccc2-c2ccccc21 CCN1C(=O)c2ccccc2C1=O CCN1CCOCC1 CC(=O)Nc1ccccc1
    CCB1OC(C)(C)C(C)(C)O1 c1ccccc1B1OC(C)(C)C(C)(C)O1 CCO[Si](C)(C)C(C)(C)C CC#C[Si](C)(C)C
    CC#C[Si](C(C)C)(C(C)C)C(C)C CCO[Si](c1ccccc1)(c1ccccc1)C(C)(C)C CC[Si](CC)(CC)CC
    CC[Si](C)(C)c1ccccc1 CCP(=O)(c1ccccc1)c1ccccc1 CCP(=O)(OCC)OCC CC[Se]c1ccccc1
    CCC(F)(F)F CCC(F)F CCC(F)(F)C(=O)OCC CCSC(F)(F)F Cc1ccc(OC(F)(F)F)cc1 CCc1ccc(C(F)(F)F)cc1
    CCc1cc(C(F)(F)F)cc(C(F)(F)F)c1 CCc1ccc([N+](=O)[O-])cc1 CC[N+](=O)[O-] CCN=[N+]=[N-]
    CCc1ccc(OC)cc1 CCc1ccc(C)cc1 CCc1ccc(F)cc1 CCc1ccc(Cl)cc1 CCc1ccc(Br)cc1 CCc1ccc(C#N)cc1
    CCc1ccc(C(C)(C)C)cc1 CCc1ccc(-c2ccccc2)cc1 CCc1ccc(C(=O)OC)cc1 CCc1ccc2ccccc2c1
    CCc1cccc2ccccc12 CCc1cccs1 CCc1ccco1 CCc1ccccn1 CCc1cn(C)c2ccccc12 CC(=O)c1ccccc1
    CCC(=O)OCC CCC(=O)OC CCC1CCCCC1 CCC12CC3CC(CC(C3)C1)C2 CC=Cc1ccccc1 CC#Cc1ccccc1
"""

# What goes wrong with a formula, and by judgement how seldom, as a negative log likelihood.
_MOBILE = "[O,N,n,S;!H0:1]"
_SLIPS = {
    "[C,c;!H0:1]>>[*:1]O": 3.5,
    "[SX2,SX3,PX3:1]>>[*:1]=O": 3.0,
    "[NX3H0,nX2;!$(NC=O):1]>>[*+:1][O-]": 3.5,
    "[C:1]=[C:2]>>[C:1]1[C:2]O1": 3.5,
    "[#6:1]-[OH]>>[*:1]": 3.5,
    "[S,P:1]=O>>[*:1]": 3.5,
    "[C:1]=[C,N:2]>>O[C:1]-[*:2]": 3.5,
    "[C:1]#[N:2]>>O=[C:1]-[N:2]": 3.5,
    "[C:1]#[C:2]>>O=[C:1]-[C:2]": 3.5,
    "[C;R:1]-@[O;R:2]>>(O[C:1].[O:2])": 3.5,
    "[OH][C:1]-[C,N;!H0:2]>>[C:1]=[*:2]": 3.5,
    "[OH][C:1].[O,N;!H0:2]>>[C:1][*:2]": 3.5,
    "[C:1]=[C,N,O:2]>>[C:1]-[*:2]": 3.5,
    "[C:1]#[C:2]>>[C:1]=[C:2]": 3.5,
    "[C;!H0:1]-[C,N,O;!H0:2]>>[C:1]=[*:2]": 3.5,
    "[CH2:1]>>[C:1]=O": 4.5,
    "[O,N,n:1]-[CH3]>>[*:1]": 4.0,
    "[O,N,n:1]-C(=O)[CH3]>>[*:1]": 4.0,
    "[O,N,n:1]-C(=O)OC([CH3])([CH3])[CH3]>>[*:1]": 4.0,
    **{
        f"{_MOBILE}>>[*:1]{group}": 4.0
        for group in (
            *("C", "CC", "C(C)=O", "C(C)(C)C", "COC", "C1CCCCO1", "Cc1ccccc1", "Cc1ccc(OC)cc1"),
            *("C(=O)c1ccccc1", "C(=O)OC(C)(C)C", "C(=O)OCc1ccccc1", "S(=O)(=O)c1ccc(C)cc1"),
            *("[Si](C)(C)C", "[Si](C)(C)C(C)(C)C", "[Si](C(C)C)(C(C)C)C(C)C"),
            *("[Si](c1ccccc1)(c1ccccc1)C(C)(C)C", "C(=O)OCC1c2ccccc2-c2ccccc21"),
        )
    },
}
_MAX_SITES = 24


def lenders(index_cache: IndexCache, peaks: PeakList, formula: str, leave_out: int) -> list[str]:
    """The stored isomers, the compounds that explain most peaks, and the usual groups, as SMILES.

    `leave_out` is a skeleton that is passed over.
    """
    nucleus = CARBON if CARBON in nuclei_of(peaks) else PROTON
    rows = index_cache.snapshot([(nucleus, None)]).tables[nucleus].rows
    crossed = [end for cross in peaks.cross_peaks for end in (cross.first, cross.second)]
    observed = np.array([s.ppm for s in (*peaks.peaks, *crossed) if s.nucleus == nucleus])
    facts = facts_of(nucleus)
    grid = np.linspace(*facts.usual_range, _GRID)
    near = np.exp(-0.5 * ((grid[:, None] - observed) / facts.tolerance) ** 2)
    # A match counts for less where stored shifts are so dense that anything matches.
    cells = np.rint((rows["ppm"] - grid[0]) / (grid[1] - grid[0])).astype(int).clip(0, _GRID - 1)
    chances = np.bincount(cells, minlength=_GRID) @ near / max(len(rows), 1)
    worth = (near * -np.log(chances + 1e-3)).max(axis=1)
    spectra, first, owners = np.unique(spectra_of(rows), return_index=True, return_inverse=True)
    matched = np.bincount(owners, worth[cells], len(spectra)).astype(float)
    missed = np.bincount(owners, 1 - near.max(axis=1)[cells], len(spectra))
    heads = rows[first]
    matched[heads["skeleton"] == leave_out] = -np.inf
    chosen = [(price * 3 * missed - matched).argsort()[:_LENDERS] for price in _MISMATCH_PRICES]
    isomers = (heads["formula"] == number_for(formula)).nonzero()[0]
    chosen.append(isomers[(missed - matched)[isomers].argsort()[:_ISOMERS]])
    places: Ints = np.concatenate(chosen)
    molecules = np.unique(heads["molecule"][places[np.isfinite(matched[places])]]).tolist()
    with index_cache.store.transaction() as tx:
        stored = sorted(one.smiles for one in reading.structures(tx, molecules).values())
    return [*stored, *_USUAL_GROUPS.split()]


def constitutions_of(smiles: Iterable[str]) -> Iterator[Constitution]:
    """Yields that of each molecule's largest fragment, where the search can place its atoms."""
    for text in smiles:
        with quiet:
            mol = Chem.MolFromSmiles(max(text.split("."), key=len))
        if mol and (found := constitution_of(build_graph(mol))):
            yield found


def slips(mol: Chem.Mol) -> dict[str, float]:
    """The structures of a slightly different formula, as SMILES, each with its handicap."""
    found: dict[str, float] = {}
    with quiet:
        for reaction, handicap in _reactions():
            for (product,) in reaction.RunReactants((mol,), 4 * _MAX_SITES):
                for atom in product.GetAtoms():
                    if atom.HasProp("old_mapno"):  # its hydrogens follow from its new bonds
                        was_bare = atom.GetDegree() == 2 and atom.GetSymbol() == "N"
                        atom.SetNumExplicitHs(int(was_bare and atom.GetIsAromatic()))
                        atom.SetNoImplicit(False)
                if not Chem.SanitizeMol(product, catchErrors=True):
                    found.setdefault(Chem.MolToSmiles(product, isomericSmiles=False), handicap)
    return found


@cache
def _reactions() -> list[tuple[rdChemReactions.ChemicalReaction, float]]:
    def within_one_molecule(smarts: str) -> str:
        return "({})>>{}".format(*smarts.split(">>"))

    return [
        (rdChemReactions.ReactionFromSmarts(within_one_molecule(smarts)), handicap)
        for smarts, handicap in _SLIPS.items()
    ]
