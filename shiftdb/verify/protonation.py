"""The ions that a drawn structure can be in solution. Atoms keep their numbers."""

from collections.abc import Iterable, Iterator

from rdkit import Chem

from shiftdb.chem.quiet import quiet

_smarts = Chem.MolFromSmarts
# Both lists run from the strongest.
_ACIDS = [
    _smarts("[$([F,Cl,Br,I;H1X1]),$([OH]S(=O)=O),$([OH][Cl,N+]),$([OH]C(=O)C(F)(F)F)]"),
    _smarts("[$([OH]P=O),$([OH]C=O)]"),
]
_BASES = [
    _smarts("[NX2+0;$(N=C[NX3]);!$(N[O,N,S]);!$(NC=O);!$(N=C[NX3]C=O)]"),
    _smarts("[NX3+0;!$(N[!#6]);!$(N[#6]=,#,:*);!H3]"),
    _smarts("[$([nX2+0;r5]:c:[nX3]),$([nX2+0;r6]),$([NH2][NH])]"),
    _smarts("[NX3+0;$(Nc),$(NO);!$(N[C,S]=[O,S,N])]"),
]
_ALIPHATIC_BASES = 2
_CATIONS = _smarts("[#7+;!H0]")
_ANIONS = _smarts("[$([O-][C,S,P]=O),$([F,Cl,Br,I;-X0])]")
_METAL = _smarts("[Li,Na,K,Cs,Mg,Ca;!$(*[#6])]")
_COVALENT_SALT = _smarts("[OX2]-[Li,Na,K,Cs]")
_PROTON = _smarts("[#1+]")

# The priors are relative to the structure as drawn, and were set by judgement. Water is taken to
# be near pH 7. None stands for a solvent that is not known.
_ZWITTERION = {"D2O": 1.0, "CD3OD": 1.0, None: 1.0, "DMSO-d6": 0.5}
_CATION = {"D2O": 0.7, "TFA-d": 1.0, None: 0.05}
_ANION = {"D2O": 0.7}
_NEUTRAL = 0.5


def ions_of(mol: Chem.Mol, solvent: str | None) -> Iterator[tuple[str, float, Chem.Mol | None]]:
    """Yields each other state of protonation, with its name and prior. `mol` has no H atoms."""
    acids, bases = _sites(mol, _ACIDS), _sites(mol, _BASES)
    amines = _sites(mol, _BASES[:_ALIPHATIC_BASES])
    fragments = Chem.GetMolFrags(mol)
    parent = max(fragments, key=lambda atoms: (bool({*atoms} & {*bases}), len(atoms)))
    outside = [atom for atom in acids if atom not in parent]
    if bond := mol.GetSubstructMatch(_COVALENT_SALT):
        yield "the anion of the salt", 1.0, _ionised(mol, *bond)
    elif bases and mol.HasSubstructMatch(_PROTON):
        yield "the cation of the salt", 1.0, _transferred(mol, [], bases[:1])
    elif bases and outside:
        # A diacid may give one proton or both.
        for count in {1, min(len(outside), len(bases))}:
            yield "the ion pair", 1.0, _transferred(mol, outside[:count], bases[:count])
    elif acids and mol.HasSubstructMatch(_METAL):
        yield "the anion of the salt", 1.0, _transferred(mol, acids, [])
    else:
        if acids and amines and solvent in _ZWITTERION:
            count = min(len(acids), len(amines))
            zwitterion = _transferred(mol, acids[:count], amines[:count])
            yield "the zwitterion", _ZWITTERION[solvent], zwitterion
        basic = bases[:1] if solvent == "TFA-d" and not amines else amines
        if basic and solvent in _CATION:
            yield "the protonated cation", _CATION[solvent], _transferred(mol, [], basic)
        if acids and solvent in _ANION:
            yield "the anion", _ANION[solvent], _transferred(mol, acids, [])
    cations, anions = _sites(mol, [_CATIONS]), _sites(mol, [_ANIONS])
    if cations or any(atom in parent for atom in anions):
        yield "the uncharged form", _NEUTRAL, _transferred(mol, cations, anions)


def is_covalent_salt(mol: Chem.Mol) -> bool:
    """Whether an alkali metal is drawn bonded to oxygen, which it never is in solution."""
    return bool(mol.HasSubstructMatch(_COVALENT_SALT))


def with_protons_moved(mol: Chem.RWMol, donors: Iterable[int], acceptors: Iterable[int]) -> None:
    """Take a proton from each donor, and give one to each acceptor. Charges stay."""
    for atoms, change in ((donors, -1), (acceptors, 1)):
        for atom in map(mol.GetAtomWithIdx, atoms):
            atom.SetNumExplicitHs(atom.GetTotalNumHs() + change)
            atom.SetNoImplicit(True)
            atom.SetChiralTag(Chem.ChiralType.CHI_UNSPECIFIED)


def sanitised(mol: Chem.RWMol) -> Chem.Mol | None:
    """Returns an edited molecule, or None if it cannot exist."""
    with quiet:
        if Chem.SanitizeMol(mol, catchErrors=True):
            return None
    Chem.AssignStereochemistry(mol, cleanIt=True, force=True)
    return mol.GetMol()


def _sites(mol: Chem.Mol, patterns: list[Chem.Mol]) -> list[int]:
    found = (atom for pattern in patterns for (atom,) in mol.GetSubstructMatches(pattern))
    return list(dict.fromkeys(found))


def _transferred(mol: Chem.Mol, donors: list[int], acceptors: list[int]) -> Chem.Mol | None:
    edited = Chem.RWMol(mol)
    with_protons_moved(edited, donors, acceptors)
    for atoms, change in ((donors, -1), (acceptors, 1)):
        for atom in map(edited.GetAtomWithIdx, atoms):
            atom.SetFormalCharge(atom.GetFormalCharge() + change)
    return sanitised(edited)


def _ionised(mol: Chem.Mol, oxygen: int, metal: int) -> Chem.Mol | None:
    edited = Chem.RWMol(mol)
    edited.RemoveBond(oxygen, metal)
    edited.GetAtomWithIdx(oxygen).SetFormalCharge(-1)
    edited.GetAtomWithIdx(metal).SetFormalCharge(1)
    return sanitised(edited)
