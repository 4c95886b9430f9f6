"""The shapes of the responses, for OpenAPI. The results' own `to_dict` makes them."""

from pydantic import BaseModel, Field


class Error(BaseModel):
    error: str


class Health(BaseModel):
    status: str


class Credited(BaseModel):
    notice: str = Field(description="The data's licence asks for this on public output.")


class Neighbour(BaseModel):
    distance: float
    nucleus: str
    shift: float
    atom: int = Field(description="In the stored molblock's order.")
    solvent: str | None
    source: str
    source_id: str
    name: str | None
    smiles: str
    molecule_id: int
    spectrum_id: int
    origin: str = Field("person", description="`automatic` if nobody has assigned it.")


class StoredShift(BaseModel):
    shifts: list[float]
    solvent: str
    source: str
    source_id: str
    spectrum_id: int
    reason: str | None = Field(None, description="Why it is not given as the answer.")


class Shift(BaseModel):
    nucleus: str
    atom: int = Field(description="From 0, in the input's order; a proton's is that of its atom.")
    shift: float
    low: float = Field(description="low..high is the 90% interval.")
    high: float
    method: str
    solvent: str = Field(description="The solvent that it is for, or unreported.")
    count: int
    paired: bool
    outside: bool
    effective_sample_size: float
    record: StoredShift | None = Field(None, description="Where a measured shift is from.")
    passed_over: list[StoredShift] = []
    evidence: list[Neighbour] = []
    multiplicity: str | None = Field(None, description="With `couplings`: such as `dd`.")
    j: list[float] = Field([], description="In Hz, one for each letter of the multiplicity.")


class MeasuredCoupling(BaseModel):
    hz: float
    atoms: list[int] = Field(description="In `smiles`.")
    smiles: str
    source: str
    source_id: str
    radius: int


class Coupling(BaseModel):
    atoms: list[int] = Field(description="A proton's is that of its atom.")
    nuclei: list[str]
    places: list[str] = Field(description="Of diastereotopic protons, `a` has the higher shift.")
    bonds: int
    hz: float
    low: float = Field(description="low..high is the 90% interval.")
    high: float
    kind: str
    method: str
    open_stereo: bool
    repeated: bool
    evidence: list[MeasuredCoupling] = []


class Prediction(BaseModel):
    index: int
    name: str
    smiles: str
    solvent: str = Field(description="That of all its shifts, or various.")
    shifts: list[Shift]
    notes: list[str] = []
    couplings: list[Coupling] = []


class Failure(Error):
    index: int


class OnePrediction(Prediction, Credited):
    pass


class Predictions(Credited):
    results: list[Prediction | Failure]


class Neighbours(Credited):
    neighbours: list[Neighbour]


class Simulation(Credited):
    paragraph: str = Field(description="The spectra as a journal prints them.")
    svg: str
    jcamp: str = Field(description="The simulated 1H spectrum, as the text of a JCAMP-DX file.")


class Position(BaseModel):
    nucleus: str
    ppm: float


class ReportedCoupling(BaseModel):
    hz: float
    partner: str | None
    bonds: int | None


class Peak(Position):
    half_range: float = Field(description="A range lies within this of `ppm`.")
    count: int | None = Field(description="Its integral.")
    fractional_count: float | None
    hydrogens: int | None = Field(description="The protons on this carbon, if the source says.")
    label: str | None
    optional: bool = Field(description="It is faint or a solvent's, so no atom need explain it.")
    splitting: str | None
    multiplicity: str | None
    couplings: list[ReportedCoupling]
    broad: bool
    apparent: bool
    component: str | None = Field(description="`major` or `minor`, in a mixture.")
    mark: str | None
    intensity: float | None


class CrossPeak(BaseModel):
    experiment: str
    nuclei: list[str]
    ppm: list[float]
    sign: int | None = Field(description="In an edited HSQC, -1 for CH2.")


class Conditions(BaseModel):
    nucleus: str
    frequency: float | None
    temperature: float | None
    solvent: str | None


class Mixture(BaseModel):
    of: str | None
    ratio: list[float]


class MassIon(BaseModel):
    formula: str | None
    ion: str | None
    calculated: float | None
    found: float | None


class ReadPeaks(Credited):
    peaks: list[Peak] = []
    solvent: str | None = None
    set_aside: list[str] = Field([], description="What was given and is not used, with the reason.")
    cross_peaks: list[CrossPeak] = []
    conditions: list[Conditions] = []
    mixture: Mixture | None = None
    mass: MassIon | None = None


class Match(BaseModel):
    nucleus: str
    atom: int
    predicted: float
    observed: float | None
    probability: float
    minor: bool = Field(False, description="It is of a mixture's second form.")


class Candidate(BaseModel):
    smiles: str
    name: str
    verdict: str = Field(description="`fits`, `doubtful` or `does not fit`.")
    reasons: list[str] = Field(description="What speaks against it, the most serious first.")
    form: str = Field(description="The form that fitted; empty for the structure as drawn.")
    form_smiles: str
    configuration: str = Field(description="Stereodescriptors by atom number from 1.")
    dp5: float = Field(description="The probability that it is right, on its own.")
    dp4: float = Field(description="The same, if one of the candidates is right.")
    dp4_plus: float | None = Field(description="Null: it needs computed shieldings.")
    atoms: list[Match]
    unexplained: list[Position]
    unexplained_cross_peaks: list[CrossPeak]
    offsets: dict[str, float]


class Verdict(ReadPeaks):
    id: str
    candidates: list[Candidate]
    notes: list[str]
    level: str | None
    report: str | None = Field(None, description="With `report`: a self-contained HTML page.")


class Proposal(BaseModel):
    smiles: str
    dp5: float = Field(description="The probability that it is right, allowing for the search.")
    formula: str
    difference: str = Field(description="From the start, with its atom numbers from 1.")
    changed_atoms: list[int]
    verdict: str = Field(description="What `verify` says of it alone.")
    reasons: list[str]
    form: str
    atoms: list[Match]


class Proposals(ReadPeaks):
    id: str
    candidates: list[Proposal] = Field(description="The likeliest first.")
    convincing: bool = Field(description="The first is more likely right than not.")
    summary: str
    settled: list[str] = Field(description="Parts of the first that nearly all have, as SMILES.")
    unsettled_atoms: list[int]
    seed: int
    steps: int
    tried: int


class MarkedShift(Position):
    atom: int


class Hit(BaseModel):
    rank: int
    score: float = Field(description="From 0 to 1: how well its spectra or its structure match.")
    smiles: str
    source_id: str
    source: str
    name: str | None
    formula: str
    molecule_id: int
    shifts: list[MarkedShift]
    status: str
    predicted: list[str]
    explains: list[float]
    spectrum_id: int | None = Field(description="For peaks, the spectrum that matched best.")
    spectra: list[dict[str, object]] = Field([], description="With `spectra`: as `/spectra` gives.")


class Hits(ReadPeaks):
    hits: list[Hit]
