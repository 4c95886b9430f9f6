"""Teaching the screening network from the encoder, on known compounds and on their isomers."""

import io
import zipfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from shiftdb._util.arrays import Floats, Ints
from shiftdb._util.workers import Workers, chunks
from shiftdb.chem.structure import Structure, canonicalise
from shiftdb.encoder.export import graph_of, halved
from shiftdb.encoder.layout import is_validation
from shiftdb.encoder.runtime import Encoder
from shiftdb.encoder.training import Schedule, begin, optimise
from shiftdb.propose import atom_kinds, screen
from shiftdb.propose.constitutions import Constitutions
from shiftdb.propose.edits import edited
from shiftdb.propose.molecules import batch_of, constitution_of, molecule_of
from shiftdb.propose.network import ScreeningNetwork
from shiftdb.propose.screen import Screen

EPOCHS = 22
# By judgement. Each compound is shown beside one isomer, which is about as ordinary as it.
_TRIES, _CHANCE, _LARGEST = 60, 2.5, 48
_PROTON_WEIGHT, _ODDNESS_WEIGHT, _ERROR_WEIGHT = 6.0, 0.5, 0.2


class Pair(NamedTuple):
    """A compound's atoms, followed by as many of its isomer."""

    atoms: Ints
    neighbours: Ints
    """Within the pair; -1 for an empty slot."""
    shifts: Floats
    """The encoder's 13C, 1H and half gap; NaN where there is none."""


def train_screen(
    structures: Sequence[Structure], teacher: Encoder, *, checkpoint: Path, workers: Workers
) -> Screen:
    """Validation skeletons are left out, so that the search can be calibrated on them."""
    known = [s for s in structures if not is_validation(np.array(s.skeleton))]
    counts = _counts(known)
    parts = workers.map(partial(_pairs, _archive(counts, b""), teacher), chunks(known, 500))
    return _archive(counts, _trained([pair for part in parts for pair in part], checkpoint))


def _archive(counts: bytes, network: bytes) -> Screen:
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in ((screen.COUNTS, counts), (screen.NETWORK, network)):
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return Screen(data.getvalue())


def _batch(structures: Sequence[Structure], largest: int) -> Constitutions:
    graphs = (s.graph for s in structures if "." not in s.smiles and 2 < len(s.graph) <= largest)
    batch = batch_of([row for graph in graphs if (row := constitution_of(graph))])
    return batch[batch.may_exist()]


def _counts(structures: Sequence[Structure]) -> bytes:
    """How many compounds have each environment."""
    counts = np.zeros(screen.SLOTS)
    for some in chunks(structures, 2000):
        batch = _batch(some, 64)
        slots = screen.slots_of(batch) + screen.SLOTS * np.arange(len(batch))[:, None]
        np.add.at(counts, np.unique(slots[:, batch.kinds > 0]) % screen.SLOTS, 1)
    np.save(data := io.BytesIO(), (screen.COUNT_STEPS * np.log2(1 + counts)).round().astype("u1"))
    return data.getvalue()


def _pairs(rarity: Screen, teacher: Encoder, structures: list[Structure]) -> list[Pair]:
    real, random = (
        _batch(structures, _LARGEST),
        np.random.default_rng(structures[0].skeleton % 2**32),
    )
    isomers, owners = edited(real, np.ones(real.kinds.shape, np.float32), _TRIES, random)
    keys = rarity.rarities(isomers) - _CHANCE * random.gumbel(size=len(isomers))
    keys[isomers.identities() == real.identities()[owners]] = np.inf
    both = Constitutions.joined([real, isomers])
    rows, molecules = [], []
    for owner in range(len(real)):
        own = ((owners == owner) & np.isfinite(keys)).nonzero()[0]
        tried = ((row, molecule_of(both, row)) for row in len(real) + own[keys[own].argsort()])
        found = next(((row, mol) for row, mol in tried if mol), None)
        if found and (mol := molecule_of(real, owner)):
            rows.append([owner, found[0]])
            molecules += [canonicalise(mol), canonicalise(found[1])]
    vectors = iter(zip(molecules, teacher.vectors(molecules), strict=True))
    pairs = []
    for two in rows:
        pair, shifts = both[two].trimmed(), []
        for structure, learned in (next(vectors), next(vectors)):
            own = learned[structure.symmetry.class_numbers][np.argsort(structure.input_atoms)]
            shifts.append([own["own"]["ppm"], own["proton"]["ppm"], own["proton"]["half_gap"]])
        values = np.concatenate(shifts, axis=1, dtype=np.float32).T
        hydrogens = pair.hydrogens.ravel()
        known = np.column_stack([hydrogens >= 0, hydrogens > 0, hydrogens == 2])
        values[~known | (pair.kinds.reshape(-1, 1) != atom_kinds.C)] = np.nan
        atoms, neighbours = screen.inputs_of(pair).values()
        neighbours[neighbours == len(atoms)] = -1
        pairs.append(Pair(atoms.astype(np.int16), neighbours.astype(np.int16), values))
    return pairs


def _joined(pairs: Sequence[Pair]) -> tuple[dict[str, Ints], Floats, Ints]:
    atoms, neighbours, shifts = map(np.concatenate, zip(*pairs, strict=True))
    sizes = np.array([len(pair.atoms) for pair in pairs])
    starts = (sizes.cumsum() - sizes).repeat(sizes)[:, None]
    neighbours = np.where(neighbours < 0, len(atoms), neighbours + starts)
    molecules = np.arange(2 * len(pairs)).repeat((sizes // 2).repeat(2))
    return {"atoms": atoms.astype(np.int64), "neighbours": neighbours}, shifts, molecules


def _losses(network: ScreeningNetwork, pairs: Sequence[Pair]) -> dict[str, Tensor]:
    inputs, shifts, molecules = _joined(pairs)
    outputs = network(*map(torch.from_numpy, inputs.values()))
    known = torch.from_numpy(np.isfinite(shifts))
    misses = (outputs[:, :3] - torch.from_numpy(np.nan_to_num(shifts))).abs() * known
    carbon, proton, gap = misses.sum(dim=0) / known.sum(dim=0).clamp(min=1)
    logs = outputs[:, screen.CARBON_ERROR : screen.ODDNESS]
    errors = (logs + misses[:, :2].detach() * (-logs).exp()) * known[:, :2]
    oddness = outputs.new_zeros(2 * len(pairs))
    oddness = oddness.index_add(0, torch.from_numpy(molecules), outputs[:, screen.ODDNESS])
    return {
        "13C": carbon,
        "1H": proton,
        "gap": gap,
        "errors": errors.sum() / known[:, 0].sum(),
        "oddness": softplus(oddness[::2] - oddness[1::2]).mean(),
    }


def _trained(pairs: list[Pair], checkpoint: Path) -> bytes:
    begin(0)
    network, validation = ScreeningNetwork(), pairs[::100]
    weights = torch.tensor([1, _PROTON_WEIGHT, 1, _ERROR_WEIGHT, _ODDNESS_WEIGHT])

    def loss(batch: Ints, _: np.random.Generator) -> Tensor:
        return torch.stack([*_losses(network, [pairs[i] for i in batch]).values()]) @ weights

    def validate() -> dict[str, float]:
        return {name: value.item() for name, value in _losses(network, validation).items()}

    shares = (np.arange(len(pairs)) % 100 > 0).astype(np.float64)
    optimise(network, loss, shares, Schedule(EPOCHS, 1.0, (0,), checkpoint), validate)
    return halved(graph_of(network.eval(), _joined(validation)[0], ["outputs"]), {})
