"""The trained encoder, run by ONNX Runtime: no training framework is needed."""

import base64
import json
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shiftdb.chem.structure import Structure
from shiftdb.encoder.inputs import INPUT_VERSION, Nodes, batched, nodes_of
from shiftdb.encoder.layout import (
    EMBEDDING_WIDTH,
    MODELLED_SOLVENTS,
    NUCLEI,
    SPLIT,
    fold_of,
    is_validation,
)
from shiftdb.errors import NoDataError
from shiftdb.hashing import digest
from shiftdb.observations import Table
from shiftdb.records import PROTON, atomic_number, element_of
from shiftdb.workers import chunks

_PREDICTION = np.dtype(
    [
        ("ppm", "<f4"),  # the ensemble's mean, for an unreported solvent
        ("held_out", "<f4"),  # the same by the member that never saw this skeleton
        ("solvents", "<f2", MODELLED_SOLVENTS + 1),  # what each solvent adds
        ("split", "<f2"),
        ("spread", "<f2"),  # the members' standard deviation
    ]
)
LEARNED = np.dtype(
    [
        ("vector", "<f2", EMBEDDING_WIDTH),
        ("own", _PREDICTION),
        ("proton", _PREDICTION),
        ("element", "<i4"),
    ]
)

_OWN_NUCLEUS = np.zeros(119, np.int64)
for _number, _nucleus in enumerate(NUCLEI):
    _OWN_NUCLEUS[atomic_number(element_of(_nucleus))] = _number
# Activations of this many nodes stay in the processor's cache.
_NODES_AT_ONCE = 400


def prediction_of(rows: Table, nucleus: str) -> Table:
    prediction: Table = rows["proton" if nucleus == PROTON else "own"]
    return prediction


class Encoder:
    """The learned vector space."""

    name = "learned"
    dtype = LEARNED

    def __init__(self, weights: bytes, *, shipped: bool = False) -> None:
        self.weights = weights
        self.shipped = shipped
        self.identity = digest(weights)

    def __reduce__(self) -> tuple[Any, ...]:
        # Workers keep their session from one chunk to the next.
        return (shipped_encoder, ()) if self.shipped else (encoder_from, (self.weights,))

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        # Chunks run side by side instead; threads would also race in the scatter-add.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        return onnxruntime.InferenceSession(self.weights, options, ["CPUExecutionProvider"])

    @cached_property
    def card(self) -> dict[str, Any]:
        """What the encoder was trained on, and how."""
        card: dict[str, Any] = json.loads(self._session.get_modelmeta().custom_metadata_map["card"])
        if card["input_version"] != INPUT_VERSION:
            raise NoDataError(
                "this database's encoder was trained by another version of shiftdb; run "
                "`shiftdb train encoder --from-scratch`, or `shiftdb train --reset`"
            )
        return card

    @property
    def settings(self) -> dict[str, Any]:
        return {"layout": str(self.dtype), "molecules": self.card["molecules"]}

    def knows(self, nucleus: str) -> bool:
        return nucleus in self.card["molecules"]

    @cached_property
    def skeletons(self) -> NDArray[np.int64]:
        return np.frombuffer(base64.b64decode(self.card["skeletons"]), "<i8")

    def has_seen(self, skeletons: NDArray[np.int64]) -> NDArray[np.bool_]:
        seen: NDArray[np.bool_] = np.isin(skeletons, self.skeletons) & ~is_validation(skeletons)
        return seen

    def vectors(
        self, structures: Sequence[Structure], skeletons: Sequence[int] | None = None
    ) -> list[Table]:
        """Without `skeletons`, which a plain prediction can spare, `held_out` means nothing."""
        self.card  # noqa: B018 - refuses weights for other inputs
        folds = map(fold_of, skeletons or [0] * len(structures))
        tables: list[Table] = []
        for batch in chunks(map(nodes_of, structures), _NODES_AT_ONCE, lambda n: len(n.atoms)):
            tables += self._encode(batch, [next(folds) for _ in batch])
        return tables

    def _encode(self, batch: list[Nodes], folds: list[int]) -> list[Table]:
        inputs, starts = batched(batch)
        embedding, outputs = self._session.run(None, inputs._asdict())
        nodes = np.arange(len(embedding))
        members = np.repeat(folds, [len(molecule.atoms) for molecule in batch])
        rows = np.zeros(len(nodes), LEARNED)
        rows["vector"] = embedding
        rows["element"] = np.concatenate([molecule.atoms[:, 0] for molecule in batch])
        own = _OWN_NUCLEUS[rows["element"]]
        for field, nuclei in (("own", own), ("proton", NUCLEI.index(PROTON))):
            by_member = outputs[:, nodes, nuclei]
            mean, prediction = by_member.mean(axis=0), rows[field]
            prediction["ppm"], prediction["split"] = mean[:, 0], mean[:, SPLIT].clip(0)
            prediction["solvents"][:, 1:] = mean[:, 1:SPLIT]
            prediction["held_out"] = by_member[members, nodes, 0]
            prediction["spread"] = by_member[:, :, 0].std(axis=0)
        return np.split(rows, starts[1:])


@cache
def shipped_encoder() -> Encoder:
    return Encoder((files("shiftdb") / "data" / "encoder.onnx").read_bytes(), shipped=True)


@lru_cache(maxsize=2)
def encoder_from(weights: bytes) -> Encoder:
    return Encoder(weights)
