"""Whether a structure has the formula that its mass spectrum was reported with."""

import re
from collections.abc import Iterator

from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from shiftdb.chem.formula import Formula
from shiftdb.chem.graph import SYMBOLS
from shiftdb.nmr.spectrum import MassIon

_ELEMENT = re.compile(r"([A-Z][a-z]?)(\d*)")
_TERM = re.compile(r"([+-]?)(\d*)([A-Z][A-Za-z0-9]*)")
# Papers mislabel their ions, and give the formula with or without the adduct.
_USUAL_IONS = ("M", "M+H", "M-H", "M+Na", "M+K", "M+NH4")
_ELECTRON, _HEAVY_HALOGEN = 0.00055, 1.9975
# In Da, by judgement: journals ask for 0.003, and a low-resolution value is within half a unit.
_HIGH_RESOLUTION, _LOW_RESOLUTION = 0.01, 0.6


def agrees(smiles: str, mass: MassIon) -> bool | None:
    """Returns whether the formula or the m/z is this structure's; None if that cannot be told."""
    mol = Chem.MolFromSmiles(smiles)
    stated, label = _counted(mass.formula or ""), re.sub(r"\s", "", mass.ion or "")
    inside = re.search(r"\d?M[A-Za-z0-9+-]*", label.replace("MH", "M+H").replace("MNa", "M+Na"))
    own_ion = inside[0].rstrip("+-") if inside else "M"
    parts = [mol, *Chem.GetMolFrags(mol, asMols=True, sanitizeFrags=False)]
    formulas = [_counted(CalcMolFormula(part)) or Formula() for part in parts]
    ions = [list(_ions(formula, (own_ion, *_USUAL_IONS))) for formula in formulas]
    charge = 2 if re.search(r"\]2[+-]", label) else 1
    if any(
        ion == stated or (mass.found and _has_mass(ion, mass.found, charge, exact=bool(stated)))
        for own in ions
        for ion in own
    ):
        return True
    # An ion such as [M-Boc+H]+ cannot be worked out.
    understood = len(ions[0]) > len(_USUAL_IONS)
    return False if understood and (stated or mass.found) else None


def objection(smiles: str, mass: MassIon) -> str:
    """Returns the sentence for a mass spectrum that does not agree."""
    stated = " ".join(filter(None, [mass.formula or f"m/z {mass.found}", mass.ion]))
    formula = CalcMolFormula(Chem.MolFromSmiles(smiles))
    return f"the mass spectrum gives {stated}, but the structure is {formula}"


def _counted(text: str) -> Formula | None:
    text = re.sub(r"[+-]\d*$|\s", "", text)
    counts = Formula()
    for symbol, count in _ELEMENT.findall(text):
        counts["H" if symbol in ("D", "T") else symbol] += int(count or 1)
    known = text and not _ELEMENT.sub("", text) and all(symbol in SYMBOLS for symbol in counts)
    return counts if known else None


def _ions(molecule: Formula, labels: tuple[str, ...]) -> Iterator[Formula]:
    for label in labels:
        ion = Formula()
        for sign, times, name in _TERM.findall(label):
            if not (part := molecule if name == "M" else _counted(name)):
                break
            for symbol, count in part.items():
                ion[symbol] += int(f"{sign}{times or 1}") * count
        else:
            yield Formula({symbol: count for symbol, count in ion.items() if count})


def _has_mass(ion: Formula, found: float, charge: int, *, exact: bool) -> bool:
    """Beside a formula that differs, only an exact mass shows the formula to be a misprint."""
    table = Chem.GetPeriodicTable()
    mass = sum(table.GetMostCommonIsotopeMass(symbol) * count for symbol, count in ion.items())
    tolerance = _HIGH_RESOLUTION if exact or round(found, 2) != found else _LOW_RESOLUTION
    masses = (mass + heavy * _HEAVY_HALOGEN for heavy in range(ion["Br"] + ion["Cl"] + 1))
    return any(abs(one / charge - _ELECTRON - found) < tolerance for one in masses)
