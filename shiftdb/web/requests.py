"""Request bodies and their limits. Each field is the library argument of that name."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Base64Bytes, BaseModel, ConfigDict, Field, model_validator

from shiftdb.api.uploads import Upload, as_paragraph, sample_of
from shiftdb.chem.parse import rough_size
from shiftdb.chem.structure import MAX_HEAVY_ATOMS
from shiftdb.couplings.field import DEFAULT_MHZ, MAX_MHZ, MIN_MHZ
from shiftdb.nmr.spectrum import MAX_PEAKS, PeakList
from shiftdb.predict.catalogue import METHODS, SPACES, VECTOR_SPACES, WITH_CONFORMERS
from shiftdb.predict.neighbours import NEIGHBOURS

MAX_BODY_BYTES = 4 << 20
# Zipped 1D experiments take a few MiB, and one that also holds 2D data a few tens.
MAX_UPLOAD_BODY_BYTES, MAX_FILES = 64 << 20, 4
TAKE_FILES = (
    *("/peaks", "/verify", "/propose", "/search", "/curate/preview", "/submit"),
    *("/view/file", "/view/review", "/view/compound"),
)
"""How the routes end whose bodies may hold files."""
MAX_BATCH, MAX_CANDIDATES, MAX_RESULTS, MAX_OFFSET = 1000, 100, 1000, 100_000
# In one request, so that most end well within the time budget. Conformers cost far more.
MAX_ATOMS, MAX_ATOMS_3D = 50_000, 150

LIMITS = (
    f"A body may have {MAX_BODY_BYTES >> 20} MiB ({MAX_UPLOAD_BODY_BYTES >> 20} where it takes "
    f"files), a structure {MAX_HEAVY_ATOMS:,} atoms besides "
    f"hydrogen, and a request {MAX_BATCH:,} structures with about {MAX_ATOMS:,} atoms in all "
    f"({MAX_ATOMS_3D} for {' and '.join(WITH_CONFORMERS)})."
)

Id = Annotated[int, Field(ge=0, lt=2**31)]
Word = Annotated[str, Field(max_length=500, pattern=r"^[^\x00]*$")]
Structure = Annotated[
    str,
    Field(
        max_length=MAX_BODY_BYTES,
        description="A SMILES, an InChI, a name, a CAS number, an InChIKey, a molfile or CDXML; "
        "never a file's name.",
        examples=["CCOC(=O)c1ccccc1"],
    ),
]
Peaks = Annotated[
    Annotated[str, Field(max_length=MAX_BODY_BYTES)]
    | Annotated[list[float], Field(max_length=MAX_PEAKS)],
    Field(
        description="Shifts, or the text of a peak list.",
        examples=["166.6, 132.8, 130.5, 129.5, 128.3, 60.9, 14.3"],
    ),
]
CrossPeaks = Annotated[
    Annotated[str, Field(max_length=MAX_BODY_BYTES)]
    | Annotated[list[Annotated[list[float], Field(max_length=3)]], Field(max_length=MAX_PEAKS)],
    Field(description="Rows of 13C, 1H and optionally a sign, -1 for CH2; or text."),
]
Parts = Annotated[Word | list[Word], Field(description="SMARTS.", examples=["[OH]"])]
Nuclei = Annotated[Word | Annotated[list[Word], Field(max_length=50)], Field(examples=["13C"])]
Solvent = Annotated[Word, Field(examples=["CDCl3"])]
Mhz = Annotated[float, Field(ge=MIN_MHZ, le=MAX_MHZ, description="The 1H frequency.")]
Evidence = Annotated[int, Field(ge=0, le=NEIGHBOURS, description="Stored atoms for each shift.")]
if TYPE_CHECKING:  # mypy cannot follow choices that are listed at run time
    Method = str
    Space = str
    VectorSpace = str
else:
    Method, Space, VectorSpace = Literal[*METHODS], Literal[*SPACES], Literal[*VECTOR_SPACES]


def example(**body: Any) -> ConfigDict:
    """The body that the API's docs offer to send."""
    return ConfigDict(json_schema_extra={"examples": [body]})


class Body(BaseModel):
    # A misspelt field must not be passed over in silence.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        fields = vars(self)
        given = fields.get("structures") or fields.get("candidates") or [fields.get("structure")]
        needs_3d = (fields.get("method") or fields.get("space")) in WITH_CONFORMERS
        if sum(map(rough_size, given)) > 2 * (most := MAX_ATOMS_3D if needs_3d else MAX_ATOMS):
            raise ValueError(f"this request may have about {most:,} atoms in all")
        if needs_3d and fields.get("stereoisomers"):
            raise ValueError("over HTTP, stereoisomers are enumerated in the learned space only")
        return self

    def arguments(self) -> dict[str, Any]:
        return dict(self)


class _Predicting(Body):
    nucleus: Nuclei | None = None
    solvent: Solvent | None = None
    method: Method = "auto"
    couplings: bool = False
    mhz: Mhz = DEFAULT_MHZ


class Predict(_Predicting):
    model_config = example(structure="CCOC(=O)c1ccccc1", nucleus="1H", couplings=True)
    structure: Structure
    evidence: Evidence = 3


class Simulate(Body):
    model_config = example(structure="CCOC(=O)c1ccccc1", solvent="CDCl3")
    structure: Structure
    solvent: Solvent | None = None
    mhz: Mhz = DEFAULT_MHZ


class PredictMany(_Predicting):
    model_config = example(structures=["CCO", "caffeine"], nucleus="13C")
    structures: Annotated[list[Structure], Field(min_length=1, max_length=MAX_BATCH)]
    evidence: Annotated[Evidence, Field(le=3)] = 0


class Neighbours(Body):
    model_config = example(structure="CCOC(=O)c1ccccc1", atom="C2", k=3)
    structure: Structure
    atom: Annotated[int | Word, Field(description="An index from 0, or a label.", examples=["C2"])]
    nucleus: Word | None = None
    space: Space = "learned"
    k: Annotated[int, Field(ge=1, le=MAX_RESULTS)] = 10


class File(Body):
    name: Word = Field(description="It tells the format.")
    data: Base64Bytes = Field(description="Its bytes in Base64.")

    def upload(self) -> Upload:
        return Upload(self.name, self.data)


class WithPeaks(Body):
    model_config = example(peaks="13C NMR (CDCl3) δ 58.3, 18.4")
    peaks: Peaks | None = None
    peaks_1h: Peaks | None = None
    hsqc: CrossPeaks | None = None
    solvent: Solvent | None = None
    files: list[File] = Field(
        [], max_length=MAX_FILES, description="Raw spectra, zipped or not, or peak tables."
    )

    @property
    def has_peaks(self) -> bool:
        given = (self.peaks, self.peaks_1h, self.hsqc)
        return bool(self._files()) or any(one is not None for one in given)

    def sample(self) -> PeakList:
        return sample_of(
            self.peaks,
            peaks_1h=self.peaks_1h,
            hsqc=self.hsqc,
            solvent=self.solvent,
            files=self._files(),
        )

    def as_text(self) -> str:
        """The peaks as they were typed, or as a paragraph if they came in any other way."""
        others = self._files() or self.peaks_1h or self.hsqc
        if isinstance(self.peaks, str) and not others:
            return self.peaks
        return as_paragraph(self.sample())

    def arguments(self) -> dict[str, Any]:
        """The library's arguments, with the files read."""
        read = {"peaks": self.sample(), "peaks_1h": None, "hsqc": None} if self.files else {}
        return {name: value for name, value in self if name != "files"} | read

    def _files(self) -> list[Upload | str]:
        return [file.upload() for file in self.files]


class Verify(WithPeaks):
    model_config = example(candidates=["CCO"], peaks=[58.3, 18.4], hsqc=[[58.3, 3.7], [18.4, 1.2]])
    candidates: Annotated[list[Structure], Field(min_length=1, max_length=MAX_CANDIDATES)]
    space: VectorSpace = "learned"
    stereoisomers: bool = False
    report: bool = Field(False, description="Also give the report, as HTML.")

    @model_validator(mode="after")
    def _one_family(self) -> Self:
        if self.stereoisomers and len(self.candidates) > 1:
            raise ValueError("over HTTP, the stereoisomers of one candidate can be enumerated")
        return self


class Propose(WithPeaks):
    model_config = example(formula="C3H8O", peaks=[64.3, 25.9, 10.2], steps=1)
    start: Structure | None = None
    formula: Word | None = None
    require: Parts = []
    forbid: Parts = []
    seconds: Annotated[float, Field(gt=0, description="Cut to 40% of the time limit.")] = 20
    steps: Annotated[int, Field(ge=1, le=100, description="Instead of `seconds`.")] | None = None
    seed: Id = 0
    limit: Annotated[int, Field(ge=1, le=40)] = 10


class Search(WithPeaks):
    model_config = example(substructure="[CH3:1]Oc", limit=3)
    partial: bool = False
    mixture: bool = False
    substructure: Word | None = None
    similar: Structure | None = None
    formula: Word | None = None
    name: Word | None = None
    identifier: Word | None = None
    hose: Word | None = None
    nucleus: Nuclei | None = None
    text: Word | None = None
    source: Word | Annotated[list[Word], Field(max_length=100)] | None = None
    limit: Annotated[int, Field(ge=1, le=MAX_RESULTS)] = 20
    offset: Annotated[int, Field(ge=0, le=MAX_OFFSET, description="The hits to pass over.")] = 0
    spectra: bool = Field(False, description="Give each hit's spectra.")


class Compound(Body):
    model_config = example(what="vanillin")
    what: Annotated[
        Id | Structure,
        Field(description="A molecule_id; or an identifier, a structure or a name.", examples=[1]),
    ]
    source: Word | None = None
