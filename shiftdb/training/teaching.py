"""Teaching the encoder from the geometric networks, so that it gains without needing conformers."""

import random
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from shiftdb._util.arrays import Floats
from shiftdb._util.workers import Workers, chunks
from shiftdb.chem.structure import Structure
from shiftdb.encoder.examples import LABEL, Example, example_of
from shiftdb.encoder.export import export, networks_of
from shiftdb.encoder.inputs import nodes_of
from shiftdb.encoder.layout import FOLDS, HALF_GAP, USUAL_ERRORS, is_validation
from shiftdb.encoder.runtime import Encoder, encoder_from
from shiftdb.encoder.training import TrainingConfig, train_member
from shiftdb.features.ensembles import ensemble
from shiftdb.geometry.examples import STEREO_TURNS, starts_for, turns_of
from shiftdb.geometry.runtime import GeometricNetworks
from shiftdb.training.encoder import Measured
from shiftdb.training.geometry import is_instructive
from shiftdb.training.relatives import relative_of

EPOCHS = 10
# By judgement. A teacher's shift counts for less than a measured one.
_RATE, _TAUGHT_WEIGHT = 0.2, 0.5
# Conformers of larger molecules cost more than they teach.
_RELATIVES, _LARGEST_PARENT, _RELATIVE_STARTS = 6, 28, 3


def taught_encoder(
    encoder: Encoder,
    teacher: GeometricNetworks,
    measured: Sequence[Measured],
    *,
    checkpoints: Path,
    workers: Workers,
) -> Encoder:
    """Train the members further, on the measured shifts and on those that the teacher adds."""
    parts = workers.map(partial(_examples, teacher), chunks(measured, 100))
    return trained_further(encoder, [e for part in parts for e in part], checkpoints, workers)


def trained_further(
    encoder: Encoder, examples: Sequence[Example], checkpoints: Path, workers: Workers
) -> Encoder:
    """The fold networks stay: the teacher has seen every fold."""
    networks = networks_of(encoder)
    configs = [
        TrainingConfig(
            n, examples, EPOCHS, 1, start, _RATE, checkpoints / f"taught-{n}.safetensors"
        )
        for n, start in enumerate(networks[FOLDS:], start=FOLDS)
    ]
    members = list(workers.map(train_member, configs))
    settings = {key: encoder.card[key] for key in ("epochs", "seed", "members")}
    settings |= {"parent": encoder.identity, "taught_epochs": EPOCHS}
    return encoder_from(export([*networks[:FOLDS], *members], examples, settings, encoder))


def _examples(teacher: GeometricNetworks, measured: list[Measured]) -> list[Example]:
    examples = []
    for structure, observed in measured:
        example = example_of(structure, observed)
        if is_taught(structure) and (conformers := ensemble(structure, starts_for(structure))):
            example = completed(structure, example, teacher.outputs(structure, conformers))
        examples += [example, *relatives_taught(teacher, structure)]
    return examples


def is_taught(structure: Structure) -> bool:
    held_out = is_validation(np.array(structure.skeleton))
    return not held_out and turns_of(structure) == STEREO_TURNS and is_instructive(structure)


def relatives_taught(teacher: GeometricNetworks, parent: Structure) -> list[Example]:
    """Generate relatives of a polycycle, with the teacher's shifts."""
    graph = parent.graph
    saturated = [ring for ring in graph.rings if graph.handedness.keys() & set(ring)]
    if len(graph) > _LARGEST_PARENT or len(saturated) < 2 or not is_taught(parent):
        return []
    generator = random.Random(parent.smiles)
    return [
        completed(
            relative,
            Example(nodes_of(relative), np.zeros(0, LABEL), parent.skeleton, False),
            teacher.outputs(relative, conformers),
        )
        for _ in range(_RELATIVES)
        if (relative := relative_of(parent, generator))
        and (conformers := ensemble(relative, _RELATIVE_STARTS))
    ]


def completed(structure: Structure, example: Example, outputs: Floats) -> Example:
    """Add the teacher's shifts for the carbons, and their protons, that have no measured one."""
    atoms, mean = structure.symmetry.representatives, outputs.mean(axis=0)
    is_carbon = np.array(structure.graph.elements)[atoms] == 6
    wanted = is_carbon[:, None] & (
        np.column_stack([is_carbon, np.array(structure.graph.hydrogens)[atoms]]) > 0
    )
    known = example.labels[example.labels["nucleus"] < 2]
    wanted[known["node"], known["nucleus"]] = False
    sided = np.array(structure.symmetry.sides)[atoms] != 0
    paired = np.column_stack(
        [sided, sided | np.array(structure.symmetry.diastereotopic_protons)[atoms]]
    )

    labels = np.zeros(wanted.sum(), LABEL)
    labels["node"], labels["nucleus"] = wanted.nonzero()
    labels["ppm"], labels["half_gap"] = mean[wanted, 0], mean[wanted, HALF_GAP].clip(0)
    labels["weight"] = _TAUGHT_WEIGHT / np.take(USUAL_ERRORS, labels["nucleus"])
    labels["gap_weight"] = labels["weight"] * paired[wanted] / 2
    return example._replace(labels=np.concatenate([example.labels, labels]))
