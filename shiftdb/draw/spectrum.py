"""Stick spectra."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from shiftdb.draw import render
from shiftdb.results import Shift, atom_label

WIDTH, HEIGHT = 900, 170
_MARGIN, _LABEL_ROOM = 30, 12


@dataclass(frozen=True)
class Axis:
    """High shifts on the left, as spectra are drawn."""

    low: float
    high: float
    width: int = WIDTH

    @classmethod
    def around(cls, values: Sequence[float], width: int = WIDTH) -> "Axis":
        room = 0.04 * (max(values) - min(values)) or 1.0
        return cls(min(values) - room, max(values) + room, width)

    def x(self, ppm: float) -> float:
        return _MARGIN + (self.high - ppm) / (self.high - self.low) * (self.width - 2 * _MARGIN)

    def ticks(self) -> list[float]:
        rough = (self.high - self.low) / (self.width / 90)
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        steps = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [number * step for number in steps]


def spectrum_svg(signals: Sequence[Shift], observed: Sequence[float] = ()) -> Markup:
    """Predicted signals with their intervals; observed peaks hang below the axis."""
    axis = Axis.around([*observed, *(edge for s in signals for edge in (s.low, s.high))])
    tallest = max((signal.count * len(signal.equivalent) for signal in signals), default=1)
    sticks, label_x = [], -math.inf
    for signal in sorted(signals, key=lambda signal: -signal.shift):
        label_x = max(axis.x(signal.shift), label_x + _LABEL_ROOM)
        height = 25 + 45 * signal.count * len(signal.equivalent) / tallest
        sticks.append((signal, atom_label(signal.nucleus, signal.atom), label_x, height))
    return render(
        "spectrum.svg",
        axis=axis,
        sticks=sticks,
        observed=observed,
        nucleus=signals[0].nucleus if signals else "",
        height=HEIGHT + (40 if observed else 0),
    )
