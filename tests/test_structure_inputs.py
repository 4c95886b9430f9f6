"""Structures as chemists bring them: abbreviated, drawn in ChemDraw, mistyped or by name."""

import struct

import pytest
from helpers import MOLECULES, record, write
from hypothesis import given
from hypothesis import strategies as st
from rdkit import Chem
from rdkit.Chem import rdDepictor

from shiftdb import InputError
from shiftdb.api.inputs import each, single
from shiftdb.chem.abbreviations import GROUPS
from shiftdb.chem.parse import as_molecule, title_of
from shiftdb.chem.structure import canonicalise


def read(structure):
    return [canonicalise(as_molecule(one)).smiles for one in each(structure)]


def canonical(*smiles):
    return [Chem.CanonSmiles(text) for text in smiles]


def aliased(smiles, aliases, v3000=False):
    mol = Chem.MolFromSmiles(smiles)
    lines = Chem.MolToMolBlock(mol, forceV3000=v3000)
    if v3000:
        for atom, label in aliases.items():
            lines = lines.replace(f"V30 {atom + 1} C ", f"V30 {atom + 1} {label} ")
        return lines
    marks = "".join(f"A  {atom + 1:3}\n{label}\n" for atom, label in aliases.items())
    return lines.replace("M  END", marks + "M  END")


def as_symbol(smiles, label):
    return Chem.MolToMolBlock(Chem.MolFromSmiles(smiles)).replace(" C  ", f" {label:3}", 1)


@pytest.mark.parametrize(
    ("labels", "group"),
    [
        ("OTBS TBSO OTBDMS OSiMe2tBu", "O[Si](C)(C)C(C)(C)C"),
        ("OMe MeO OCH3 H3CO CH3O OCH₃", "OC"),
        ("CO2Et COOEt EtO2C EtOOC C(O)OEt CO2C2H5", "C(=O)OCC"),
        ("NHBoc BocHN BocNH", "NC(=O)OC(C)(C)C"),
        ("Ac COMe COCH3 MeOC", "C(C)=O"),
        ("Ts Tos SO2Tol", "S(=O)(=O)c1ccc(C)cc1"),
        ("Pr n-Pr C3H7 (CH2)2CH3", "CCC"),
        ("Bpin pinB", "B1OC(C)(C)C(C)(C)O1"),
        ("P(O)(OEt)2 PO(OEt)2 (EtO)2OP", "P(=O)(OCC)OCC"),
        ("SO2NH2 H2NO2S", "S(N)(=O)=O"),
        ("NO2 O2N", "[N+](=O)[O-]"),
        ("CN", "C#N"),
        ("OH HO", "O"),
        ("Ph C6H5", "-c1ccccc1"),
        ("CL", None),
    ],
)
def test_an_abbreviation_is_drawn_out_wherever_it_stands(labels, group):
    expected = canonical(f"c1ccccc1{group or 'Cl'}")
    for label in labels.split():
        assert read(as_symbol("Cc1ccccc1", label)) == expected, label
        if group:
            assert read(aliased("Cc1ccccc1", {0: label})) == expected, label
            assert read(aliased("Cc1ccccc1", {0: label}, v3000=True)) == expected, label


def test_every_abbreviation_is_its_group():
    for label, group in GROUPS.items():
        assert read(aliased("CC(F)(F)CCl", {0: label})) == canonical(f"ClCC(F)(F){group}"), label


def test_abbreviations_keep_stereochemistry_and_atom_numbers():
    mol = as_molecule(aliased("CC[C@H](C)/C=C/CO", {1: "NMe", 3: "Ph"}))
    assert canonicalise(mol).smiles == canonical("CN(C)[C@H](c1ccccc1)/C=C/CO")[0]
    assert [atom.GetSymbol() for atom in mol.GetAtoms()][:8] == list("CNCCCCCO")
    assert read(aliased("CCO", {0: "1", 1: "C2", 2: "3a"})) == ["CCO"]


@pytest.mark.parametrize("label", ["Xyz", "R1", "Ar", "NBoc"])
def test_an_unknown_label_is_refused_by_name(label):
    for text in (aliased("CCO", {0: label}), as_symbol("CCO", label)):
        with pytest.raises(InputError, match=f"atom 1 is labelled '{label}'"):
            read(text)


def test_molfiles_pasted_together_are_several_structures():
    blocks = [Chem.MolToMolBlock(Chem.MolFromSmiles(smiles)) for smiles in MOLECULES[:3]]
    expected = canonical(*MOLECULES[:3])
    for between in ("", "\n\n", "$$$$\n", "> <ID>\n7\n\n$$$$\n"):
        assert read(between.join(blocks)) == expected
    assert read("".join(blocks).replace("\n", "\r\n").strip()) == expected
    assert read(blocks[0].replace("M  END", "\nM  END")) == expected[:1]
    with pytest.raises(InputError, match="more than one structure"):
        single("".join(blocks))


@pytest.mark.skipif(not hasattr(Chem, "MolToCDXMLBlock"), reason="this RDKit writes no ChemDraw")
@pytest.mark.parametrize("suffix", ["cdx", "cdxml"])
def test_chemdraw_documents(tmp_path, suffix):
    for smiles in MOLECULES:
        mol = Chem.MolFromSmiles(smiles)
        rdDepictor.Compute2DCoords(mol)
        document = Chem.MolToCDXMLBlock(mol, getattr(Chem.CDXMLFormat, suffix.upper()))
        path = tmp_path / f"m.{suffix}"
        path.write_bytes(document if suffix == "cdx" else document.encode())
        assert read(path) == canonical(smiles)
    path.write_bytes(path.read_bytes()[:150])
    with pytest.raises(InputError, match="damaged or cut off"):
        read(path)


def test_a_label_that_chemdraw_did_not_expand(tmp_path):
    nodes = '<n id="1" p="0 0"/><n id="2" p="12 7" NodeType="{}"><t><s>{}</s></t></n>'
    page = f'<CDXML><page><fragment id="9">{nodes}<b id="3" B="1" E="2"/></fragment></page></CDXML>'
    for kind in ("Unspecified", "Nickname"):
        assert read(page.format(kind, "OAc")) == ["COC(C)=O"]
    with pytest.raises(InputError, match="labelled 'Zz'"):
        read(page.format("Unspecified", "Zz"))

    def value(tag, data):
        return struct.pack("<HH", tag, len(data)) + data

    def part(tag, number, *content):
        return struct.pack("<HI", tag, number) + b"".join(content) + b"\0\0"

    text = part(0x8006, 6, value(0x0700, b"\1\0" + bytes(10) + b"OAc"))
    fragment = part(
        0x8003,
        3,
        part(0x8004, 4, value(0x0200, struct.pack("<ii", 0, 0))),
        part(0x8004, 5, value(0x0200, struct.pack("<ii", 0, 900000)), value(0x0400, b"\0\0"), text),
        part(0x8005, 7, value(0x0604, struct.pack("<I", 4)), value(0x0605, struct.pack("<I", 5))),
    )
    path = tmp_path / "m.cdx"
    document = part(0x8000, 1, value(0x0805, struct.pack("<i", 900000)), part(0x8001, 2, fragment))
    path.write_bytes(b"VjCD0100\4\3\2\1" + bytes(10) + document)
    assert read(path) == ["COC(C)=O"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("CC(=O)Oc1ccccc1 C(=O)O", r"space at character 16.*'CC\(=O\)Oc1ccccc1C\(=O\)O'"),
        ("CC(=O)Oc1cc\nccc1", "space at character 12"),
        ("CC(C", "character 3.*never closed"),
        ("CCC1CC", "character 4.*ring is never closed"),
        ("ClC(C)(C)(C)C", "character 3.*C2 has more bonds"),
        ("CC(=O)Xc1ccccc1", "character 7"),
        ("Cc1ccnc1", r"character 2.*\[nH\]"),
        ("C1CC1" * 4000, "12000 atoms"),
        ("BOC", "a group and not a compound"),
        ("C8H10N4O2", "molecular formula"),
    ],
)
def test_a_refusal_points_at_the_place(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_names_after_a_smiles(tmp_path):
    path = write(tmp_path, "CCO ethanol\nCCO 1\nCCO B\nCCO\tCO\nCCO CCO\nNBS\n", name="a.smi")
    assert [title_of(as_molecule(text)) for text in each(path)] == [
        *("ethanol", "1", "B", "CO", "CCO", None)
    ]
    assert read(path)[-1] == "NBS"


@given(st.text("CNOcn()[]=#12@H+-/ \tMePhtBu|$;", max_size=14))
def test_any_text_gives_a_structure_or_a_reason(text):
    try:
        assert all(read(text))
    except InputError as error:
        assert "Traceback" not in str(error) and str(error)


@pytest.mark.parametrize(
    ("text", "smiles"),
    [
        ("Caffeine", "Cn1cnc2c1c(=O)n(C)c(=O)n2C"),
        ("64-17-5", "CCO"),
        ("LFQSCWFLJHTTHZ-UHFFFAOYSA-N", "CCO"),
        ("ethyl  acetate", "CCOC(C)=O"),
        ("EtOAc", "CCOC(C)=O"),
        ("Et3N", "CCN(CC)CC"),
        ("NBS", "O=C1CCC(=O)N1Br"),
        ("CO", "CO"),
    ],
)
def test_common_compounds_by_name(text, smiles):
    assert read(text) == canonical(smiles)


def test_a_stored_name_comes_first_and_says_what_it_was_taken_for(empty, tmp_path):
    compounds = [("CCCO", "Ethanol; JB-7"), ("CCN", "amine"), ("CCCN", "amine")]
    records = [record(s, str(n), name, C={0: 11.0}) for n, (s, name) in enumerate(compounds, 1)]
    empty.ingest(write(tmp_path, *records), with_3d=False)
    key = Chem.MolToInchiKey(Chem.MolFromSmiles("CCN"))
    results = list(empty.predict_many(["ethanol", "jb-7", key, "amine", "nosuchthingol", "NBS"]))
    assert [result.smiles for result in results[:3]] == ["CCCO", "CCCO", "CCN"]
    assert "from the database" in results[0].name
    assert "2 stored compounds" in results[3].error
    assert "'nosuchthingol' is no SMILES" in results[4].error
    assert "N-bromosuccinimide" in results[5].name
    assert empty.search(similar="jb-7")[0].smiles == "CCCO"
    assert empty.neighbours("jb-7", "C1")
    assert empty.verify("jb-7", "13C: 64.5, 25.9, 10.3").candidates[0].smiles == "CCCO"
