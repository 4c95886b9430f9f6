"""Many distinct records like the training file's: its molecules with one or two groups added.

Their shifts are predicted from the parent's by additive increments.

python benchmarks/generate.py COUNT OUT.sd.gz
"""

import gzip
import random
import re
import sys
from itertools import islice

from common import TRAIN
from rdkit import Chem, RDLogger

# Atomic number: the increments of the α and β carbons, and of the α protons.
GROUPS = {
    6: (9, 6, 0.3),
    7: (24, 8, 1.3),
    8: (42, 7, 2.1),
    9: (58, 6, 3.1),
    16: (11, 9, 1.2),
    17: (27, 7, 2.1),
    35: (17, 8, 2.0),
    53: (-9, 9, 1.8),
}
HOST = Chem.MolFromSmarts("[#6!h0]")
PEAK = re.compile(r"(-?[\d.]+);[^;|]*;(\d+)\|")


def varied(parent, generator):
    mol = Chem.RWMol(parent)
    hosts = [atom for (atom,) in parent.GetSubstructMatches(HOST)]
    moves = {"13C": {}, "1H": {}}
    for host in generator.sample(hosts, min(len(hosts), generator.randint(1, 2))):
        element = generator.choice(list(GROUPS))
        alpha, beta, protons = GROUPS[element]
        atom = mol.GetAtomWithIdx(host)
        moves["13C"] |= {neighbour.GetIdx(): beta for neighbour in atom.GetNeighbors()}
        moves["13C"][host] = alpha
        moves["1H"][host] = protons if atom.GetTotalNumHs() > 1 else None
        atom.SetChiralTag(Chem.ChiralType.CHI_UNSPECIFIED)
        atom.SetNumExplicitHs(0)
        atom.SetNoImplicit(False)
        added = mol.AddAtom(Chem.Atom(element))
        mol.AddBond(host, added, Chem.BondType.SINGLE)
        x, y, _ = mol.GetConformer().GetPositions()[host]
        mol.GetConformer().SetAtomPosition(added, (x + 0.7, y + 0.9, 0))
    mol.UpdatePropertyCache(strict=False)
    return mol, moves


def fields(parent, moves, identifier):
    for tag in parent.GetPropNames():
        text = identifier if tag == "nmrshiftdb2 ID" else parent.GetProp(tag)
        if tag.startswith("Spectrum"):
            own = moves.get(tag.split()[1], {})
            text = "".join(
                f"{float(ppm) + move:.2f};0.0;{atom}|"
                for ppm, atom in PEAK.findall(text)
                if (move := own.get(int(atom), 0)) is not None
            )
        if text and not tag.startswith("INChI"):
            yield f"> <{tag}>\n{text}\n\n"


def parents():
    """The training file's molecules, round and round."""
    RDLogger.DisableLog("rdApp.*")
    while True:
        with gzip.open(TRAIN) as file:
            yield from filter(None, Chem.ForwardSDMolSupplier(file, removeHs=False))


def records(seed=0, prefix="g"):
    generator, seen = random.Random(seed), set()
    for parent in parents():
        for _ in range(2):
            mol, moves = varied(parent, generator)
            if moves["13C"] and (smiles := Chem.MolToSmiles(mol)) not in seen:
                seen.add(smiles)
                data = "".join(fields(parent, moves, f"{prefix}{len(seen)}"))
                yield smiles, f"{Chem.MolToMolBlock(mol)}{data}$$$$\n"


def generate(amount, path, **options):
    """Returns the SMILES of what it wrote."""
    written = []
    with gzip.open(path, "wt", compresslevel=1) as out:
        for smiles, text in islice(records(**options), int(amount)):
            written.append(smiles)
            out.write(text)
    return written


if __name__ == "__main__":
    generate(*sys.argv[1:])
