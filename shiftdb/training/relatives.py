"""Ring systems that nobody measured, made from measured ones by the changes that nature makes."""

import random
from functools import cache

from rdkit import Chem
from rdkit.Chem import rdChemReactions

from shiftdb.chem.quiet import quiet
from shiftdb.chem.structure import Structure, canonicalise
from shiftdb.features.open_centres import completions

_CHANGES = (
    "[CH2;R:1]>>[C:1]O",
    "[CH2;R:1]>>[C:1]C",
    "[CH2;R:1]>>[C:1]=O",
    "[CH2;R:1]>>[C:1](C)C",
    "[CH2;R:1]>>[C:1](C)O",
    "[CH1;X4;R;!$(C[O,N]):1]>>[CH0:1]O",
    "[CH1;X4;R:1]>>[CH0:1]C",
    "[CH3;$(C[R]):1]>>[C:1]O",
    "[CH3;$(C[R]):1]>>[C:1](=O)OC",
    "[CX4:1][OH1:2]>>[C:1][O:2]C(C)=O",
    "[CX4;R:1][CH3,OH1]>>[C:1]",
    "[CX3;R:1]=[OX1]>>[C:1]",
    "[C;R:1]=[C:2]>>[C:1]1[C:2]O1",
    "[C;R:1]=[C:2]>>[C:1][C:2]",
    "[CH2;R:1][CH2;R:2]>>[C:1]=[C:2]",
    "[CH2;R:1]@[CX4:2]>>[C:1]C[C:2]",
    "[CH2;$(C(@C)@C):1]>>[O:1]",
)
_MAX_CHANGES = 3


def relative_of(structure: Structure, generator: random.Random) -> Structure | None:
    """Change up to three groups and invert up to two centres. None if the result cannot exist."""
    mol = Chem.Mol(structure.mol)
    changes = generator.randint(0, _MAX_CHANGES)
    centres = list(structure.graph.handedness)
    for centre in generator.sample(centres, generator.randint(0 if changes else 1, 2)):
        mol.GetAtomWithIdx(centre).InvertChirality()
    with quiet:
        for _ in range(changes):
            if products := generator.choice(_reactions()).RunReactants((mol,)):
                (mol,) = generator.choice(products)
                if Chem.SanitizeMol(mol, catchErrors=True):
                    return None
        mol = Chem.MolFromSmiles(Chem.MolToSmiles(mol))
    isomers = completions(canonicalise(mol), 4) if mol else []
    return generator.choice(isomers) if isomers else None


@cache
def _reactions() -> list[rdChemReactions.ChemicalReaction]:
    return [rdChemReactions.ReactionFromSmarts(change) for change in _CHANGES]
