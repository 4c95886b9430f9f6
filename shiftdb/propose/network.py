"""The screening network. This is its only definition; the search runs its ONNX export."""

import torch
from torch import Tensor, nn

from shiftdb.propose.screen import COLUMNS

_WIDTH, _HIDDEN, _LAYERS = 56, 96, 5
# For each output, its middle and its spread. The two errors are logarithms.
_OFFSETS, _SCALES = (100, 4.5, 0, 0.5, -1.5, 0), (50, 2.5, 0.3, 1, 1, 1)


class ScreeningNetwork(nn.Module):
    """As plain as a graph network can be: gates and norms would double its time."""

    precision = torch.float32

    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Parameter(0.3 * torch.randn(sum(COLUMNS), _WIDTH))
        self.expand = nn.ModuleList(nn.Linear(2 * _WIDTH, _HIDDEN) for _ in range(_LAYERS))
        self.contract = nn.ModuleList(nn.Linear(_HIDDEN, _WIDTH) for _ in range(_LAYERS))
        self.hidden = nn.Linear(_WIDTH, _HIDDEN)
        self.readout = nn.Linear(_HIDDEN, len(_OFFSETS))

    def hidden_matrices(self) -> list[Tensor]:
        layers = (*self.expand, *self.contract, self.hidden)
        return [p for layer in layers for p in layer.parameters() if p.ndim == 2]

    def forward(self, atoms: Tensor, neighbours: Tensor) -> Tensor:
        state = _summed(self.table, atoms)
        for expand, contract in zip(self.expand, self.contract, strict=True):
            around = _summed(torch.cat([state, state.new_zeros(1, _WIDTH)]), neighbours)
            state = state + contract(expand(torch.cat([state, around], dim=1)).relu())
        outputs: Tensor = self.readout(self.hidden(state).relu())
        return outputs * torch.tensor(_SCALES) + torch.tensor(_OFFSETS)


def _summed(table: Tensor, rows: Tensor) -> Tensor:
    first, *others = (table.index_select(0, column) for column in rows.unbind(1))
    return sum(others, first)
