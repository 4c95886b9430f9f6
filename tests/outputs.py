"""Made-up outputs of quantum chemistry programs, with only the sections that matter."""

from rdkit import Chem
from rdkit.Chem import rdDistGeom

RULE = " " + "-" * 69 + "\n"


def embedded(smiles, seed=1):
    mol = Chem.AddHs(Chem.MolFromSmiles(smiles))
    rdDistGeom.EmbedMolecule(mol, randomSeed=seed)
    return mol


def _atoms(mol, shieldings):
    for atom, place in zip(mol.GetAtoms(), mol.GetConformer().GetPositions(), strict=True):
        yield atom, "".join(f"{x:12.6f}" for x in place), shieldings.get(atom.GetIdx(), 30.0)


def gaussian(mol, shieldings, energy=-100.0, method="mPW1PW91", basis="6-31+G(d,p)"):
    atoms = list(_atoms(mol, shieldings))
    return (
        " Gaussian, Inc.  All Rights Reserved.\n"
        f" Charge = {Chem.GetFormalCharge(mol):2} Multiplicity = 1\n Symbolic Z-Matrix:\n \n"
        f"                         Standard orientation:\n{RULE} Center\n Number\n{RULE}"
        + "".join(
            f"{a.GetIdx() + 1:7}{a.GetAtomicNum():11}{0:12}    {xyz}\n" for a, xyz, _ in atoms
        )
        + f"{RULE} Standard basis: {basis} (6D, 7F)\n"
        f" SCF Done:  E(R{method}) =  {energy:.9f}     A.U. after   12 cycles\n"
        " SCF GIAO Magnetic shielding tensor (ppm):\n"
        + "".join(
            f"{a.GetIdx() + 1:7}  {a.GetSymbol():2}   Isotropic = {value:10.4f}   Anisotropy = 9\n"
            "   XX=     1.0000   YX=     0.0000   ZX=     0.0000\n"
            for a, _, value in atoms
        )
        + " End of Minotr F.D. properties file\n Normal termination of Gaussian 16 at noon.\n"
    )


def orca(mol, shieldings, keywords="NMR PBE0 pcSseg-2 CPCM(Chloroform)"):
    """Only the atoms in `shieldings` are computed, as ORCA allows."""
    atoms = list(_atoms(mol, shieldings))
    return (
        f"   * O   R   C   A *\nYour calculation utilizes the basis: pcSseg-2\n|  1> ! {keywords}\n"
        "CARTESIAN COORDINATES (ANGSTROEM)\n---------------------------------\n"
        + "".join(f"  {a.GetSymbol()} {xyz}\n" for a, xyz, _ in atoms)
        + "\n Total Charge           Charge          ....    0\n"
        " Multiplicity           Mult            ....    1\n"
        "FINAL SINGLE POINT ENERGY      -100.000000\n"
        "CHEMICAL SHIELDING SUMMARY (ppm)\n---\n\n\n  Nucleus  Element  Isotropic\n  ---\n"
        + "".join(
            f"{a.GetIdx():7}  {a.GetSymbol()} {value:12.3f}  9.000\n"
            for a, _, value in atoms
            if a.GetIdx() in shieldings
        )
        + "\n   ****ORCA TERMINATED NORMALLY****\n"
    )
