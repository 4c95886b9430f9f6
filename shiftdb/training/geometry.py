"""Training the geometric networks on a database's shifts, and calibrating `geometry`."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import cycle
from pathlib import Path

from rdkit import Chem

from shiftdb._util.workers import Progress, Workers, chunks
from shiftdb.chem.structure import Structure, canonicalise
from shiftdb.encoder.examples import example_of
from shiftdb.encoder.export import networks_of
from shiftdb.encoder.layout import FOLDS
from shiftdb.encoder.runtime import Encoder
from shiftdb.encoder.training import Schedule, Weights
from shiftdb.features.ensembles import ensemble
from shiftdb.features.open_centres import open_centres
from shiftdb.geometry import examples as geometric
from shiftdb.geometry.examples import GeometricExample
from shiftdb.geometry.export import export
from shiftdb.geometry.runtime import GeometricNetworks
from shiftdb.geometry.training import train_geometric
from shiftdb.store.connection import Store
from shiftdb.training.encoder import Measured, measured_in

EPOCHS, MEMBERS = 12, 3
# By judgement. Of flat molecules a sample is enough, and large ones cost more than they teach.
_RATE, _FLAT_ONE_IN, _LARGEST = 0.7, 6, 50

Computed = tuple[Chem.Mol, Mapping[int, float]]
"""A geometry with all its hydrogens, and the calculated shift of each atom."""


def train_geometry(
    store: Store,
    encoder: Encoder,
    computed: Iterable[Computed],
    *,
    epochs: int,
    checkpoints: Path,
    workers: Workers,
    progress: Progress,
) -> GeometricNetworks:
    """Train the geometric networks, each from one of the encoder's members in turn."""
    measured = measured_in(store)
    examples: list[GeometricExample] = []
    for number, done in enumerate(workers.map(_examples, chunks(measured, 100)), start=1):
        examples += done
        progress("Searching for conformers", min(100 * number, len(measured)), len(measured))
    # A calculation for a skeleton that the database lacks could be of a test molecule.
    skeletons = {structure.skeleton for structure, _ in measured}
    for mol, shifts in computed:
        structure = canonicalise(mol)
        if structure.skeleton in skeletons and (
            example := geometric.computed_example(mol, structure, shifts)
        ):
            examples.append(example)

    checkpoints.mkdir(parents=True, exist_ok=True)
    runs = [
        (start, Schedule(epochs, _RATE, (0, n), checkpoints / f"geometric-{n}.safetensors"))
        for n, start in zip(range(MEMBERS), cycle(networks_of(encoder)[FOLDS:]))
    ]
    trained = list(workers.map(partial(_trained, examples), runs))
    card = {"epochs": epochs, "parent": encoder.identity, "examples": len(examples)}
    return GeometricNetworks(export(trained, [example.shape for example in examples[:20]], card))


def _trained(examples: Sequence[GeometricExample], run: tuple[Weights, Schedule]) -> Weights:
    return train_geometric(examples, *run)


def is_instructive(structure: Structure) -> bool:
    """Whether a molecule's conformers are worth finding, to learn from or to calibrate on.

    With its centres open, a conformer would be of another diastereomer than the spectrum.
    """
    if len(structure.graph) > _LARGEST:
        return False
    if open_centres(structure) and len(structure.graph.handedness) < 2:
        return False
    is_flat = geometric.turns_of(structure) == geometric.OTHER_TURNS
    # The skeleton's lowest digits already choose its fold, and whether it is for validation.
    return not is_flat or structure.skeleton // 1024 % _FLAT_ONE_IN == 0


def _examples(measured: list[Measured]) -> list[GeometricExample]:
    return [
        geometric.measured_example(structure, example, conformers)
        for structure, observed in measured
        if is_instructive(structure)
        and ((example := example_of(structure, observed)).labels["nucleus"] < 2).any()
        and (conformers := ensemble(structure, geometric.starts_for(structure)))
    ]
