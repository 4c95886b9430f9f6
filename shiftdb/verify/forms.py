"""The forms that a drawn structure can take in the sample, each with its prior."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from rdkit import Chem
from rdkit.Chem import rdCIPLabeler

from shiftdb.chem.normalise import amine_nitrogens
from shiftdb.chem.stereoisomers import diastereomers
from shiftdb.chem.structure import Structure
from shiftdb.errors import InputError
from shiftdb.nmr.nuclei import CARBON
from shiftdb.nmr.spectrum import MINOR, PeakList
from shiftdb.verify.protonation import ions_of, is_covalent_salt
from shiftdb.verify.tautomers import tautomers_of

STEREOISOMER = "the {} isomer"
"""The name of a form that fills in open centres, with room for its configuration."""
# With more open elements than this, the prediction that leaves them open stands for all isomers.
# Set by judgement: eight further predictions for each candidate at most.
MAX_OPEN = 4
# Amides, carbamates, thioamides and nitrosamines, whose C-N or N-N bond turns slowly.
_HINDERED = Chem.MolFromSmarts(
    "[$([NX3H0]-!@[CX3]=[O,S]),$([NX3H1][CH]=O),$([NX3H1]C(=O)O),$([NX3]N=O),$([NX3H1]([#7])C=O)]"
)
# Priors of a second set of signals, set by judgement. The keys say whether the source reports a
# mixture, and whether the structure can give one.
_SECOND_SET = {(True, True): 1.0, (True, False): 0.05, (False, True): 0.15, (False, False): 0.0}
_UNREPORTED_ISOMERS, _UNREPORTED_TAUTOMERS = 0.3, 0.5  # further factors
# Where no mixture is reported, the list must have this many more carbons than the structure.
_SURPLUS_SHARE, _LEAST_SURPLUS = 0.2, 2


@dataclass(frozen=True, eq=False)
class Form:
    """One state of a sample. Its molecules have the atom order of the drawn one.

    Attributes:
        name: In words; empty for the structure as drawn.
        prior: Relative to the likeliest form.
        major: The molecule, or those whose fast exchange gives one averaged spectrum.
        minor: The same for a second set of signals, if there is one.
    """

    name: str
    prior: float
    major: tuple[Chem.Mol, ...]
    minor: tuple[Chem.Mol, ...] = ()


def forms_of(mol: Chem.Mol, peaks: PeakList) -> list[Form]:
    """Returns the forms of a molecule without H atoms; the one as drawn is first if it can be."""
    drawn = Form("", 1.0, (mol,))
    ions = _ions(mol, peaks.solvent)
    tautomers = list(tautomers_of(mol))
    isomers = list(_stereoisomers(mol))
    if ions and is_covalent_salt(mol):
        drawn = ions.pop(0)
    single = [drawn, *ions, *(Form(t.name, t.prior, t.mols) for t in tautomers), *isomers]

    said = peaks.mixture.of or "isomers" if peaks.mixture else None
    marked = any(peak.component == MINOR for peak in peaks.peaks)
    reported = bool(said) or marked
    mixed = []
    if reported or _looks_doubled(mol, peaks):
        name, prior = _second_set(mol, said, reported=reported)
        mixed = [
            Form(", ".join(filter(None, [form.name, name])), form.prior * prior, form.major, (mol,))
            for form in (single if reported else [drawn])
            if prior
        ]
        mixed = [replace(f, minor=f.major) if name.endswith("rotamers") else f for f in mixed]
    for tautomer in (one for one in tautomers if one.slow):
        prior = 1.0 if reported else tautomer.prior * _UNREPORTED_TAUTOMERS
        mixed += [
            Form(f"a mixture with {tautomer.name}", prior, (mol,), tautomer.mols),
            Form(f"a mixture, mostly {tautomer.name}", prior, tautomer.mols, (mol,)),
        ]
    if marked:
        # The major form is judged by the peaks that are not marked, whatever the minor one is.
        return [replace(form, prior=max(form.prior, _floor(form, single))) for form in mixed]
    return single + mixed


def other_forms(mol: Chem.Mol, solvent: str | None, *, with_ions: bool) -> list[Form]:
    """Returns the tautomers that are one molecule each, and perhaps the ions."""
    single = [Form(t.name, t.prior, t.mols) for t in tautomers_of(mol) if len(t.mols) == 1]
    return single + (_ions(mol, solvent) if with_ions else [])


def _ions(mol: Chem.Mol, solvent: str | None) -> list[Form]:
    return [Form(name, prior, (ion,)) for name, prior, ion in ions_of(mol, solvent) if ion]


def _floor(form: Form, single: list[Form]) -> float:
    return next((own.prior / 2 for own in single if own.major == form.major), 0.0)


def _second_set(mol: Chem.Mol, said: str | None, *, reported: bool) -> tuple[str, float]:
    """Names what would double the signals, and gives its prior."""
    hindered = mol.HasSubstructMatch(_HINDERED)
    centres, bonds = _stereo_elements(mol)
    isomeric = len(centres) > 1 or bool(bonds)
    if said == "rotamers" or (hindered and said in (None, "isomers")):
        return "a mixture of rotamers", _SECOND_SET[reported, hindered]
    prior = _SECOND_SET[reported, isomeric] * (1 if reported else _UNREPORTED_ISOMERS)
    kind = "diastereomers" if said in (None, "isomers") and isomeric else said or "isomers"
    return f"a mixture of {kind}", prior


def _looks_doubled(mol: Chem.Mol, peaks: PeakList) -> bool:
    if any(peak.fractional_integral for peak in peaks.peaks):
        return True
    ranks = Chem.CanonicalRankAtoms(mol, breakTies=False)
    signals = len({ranks[atom.GetIdx()] for atom in mol.GetAtoms() if atom.GetAtomicNum() == 6})
    listed = len({peak.ppm for peak in peaks.of(CARBON) if not peak.optional})
    return listed - signals >= max(_LEAST_SURPLUS, _SURPLUS_SHARE * signals)


def _stereo_elements(mol: Chem.Mol) -> tuple[list[bool], list[bool]]:
    """For each stereocentre and each double bond with isomers, whether it is left open."""
    amines, centres, bonds = set(amine_nitrogens(mol)), [], []
    for element in Chem.FindPotentialStereo(Chem.Mol(mol)):
        is_open = element.specified != Chem.StereoSpecified.Specified
        if element.type == Chem.StereoType.Bond_Double:
            bond = mol.GetBondWithIdx(element.centeredOn)
            if min(bond.GetBeginAtom().GetDegree(), bond.GetEndAtom().GetDegree()) > 1:
                bonds.append(is_open)
        elif element.centeredOn not in amines:
            centres.append(is_open)
    return centres, bonds


def has_diastereomers(mol: Chem.Mol) -> bool:
    """Whether a molecule has two or more stereocentres, and so a relative configuration."""
    return len(_stereo_elements(mol)[0]) > 1


def _stereoisomers(mol: Chem.Mol) -> Iterator[Form]:
    centres, bonds = _stereo_elements(mol)
    count = sum(centres) * (len(centres) > 1) + sum(bonds)
    if not 0 < count <= MAX_OPEN - (not all(centres) or len(centres) < 2):
        return
    try:
        isomers = diastereomers(mol)
    except InputError:  # too many for its size
        return
    for isomer in isomers if len(isomers) <= 2**count else ():
        yield Form(STEREOISOMER, 1 / len(isomers), (isomer,))


def configuration_of(structure: Structure) -> str:
    """Returns the stereodescriptors by atom number from 1, such as `(4R,7S,9E)`, or nothing."""
    if not structure.graph.handedness and not structure.graph.double_bonds:
        return ""
    labelled = Chem.Mol(structure.mol)
    try:
        rdCIPLabeler.AssignCIPLabels(labelled, maxRecursiveIterations=100_000)
    except RuntimeError:  # a cage on which the rules do not end soon
        return ""
    number = structure.input_atoms.__getitem__
    found = [(number(atom.GetIdx()), atom) for atom in labelled.GetAtoms()]
    found += [
        (min(number(bond.GetBeginAtomIdx()), number(bond.GetEndAtomIdx())), bond)
        for bond in labelled.GetBonds()
    ]
    codes = sorted((n + 1, one.GetProp("_CIPCode")) for n, one in found if one.HasProp("_CIPCode"))
    return f"({','.join(f'{n}{code}' for n, code in codes)})" if codes else ""
