"""The predicted spectra of periodic structures."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from shiftdb.draw import render
from shiftdb.draw.spectrum import WIDTH, Axis

if TYPE_CHECKING:
    from shiftdb.solids.results import Site, SolidPrediction

_PANEL_HEIGHT, _PEAK_HEIGHT, _LABEL_ROOM = 290, 110, 12
_HALF_WIDTH = 0.004  # of a line, as a share of the axis
_BAR_ROWS, _BAR_STEP = 12, 3


def solid_svg(predictions: Sequence["SolidPrediction"]) -> str:
    panels = [
        _panel(prediction, [site for site in prediction.sites if site.element == element])
        for prediction in predictions
        for element in dict.fromkeys(site.element for site in prediction.sites)
    ]
    return str(render("solid.svg", panels=panels, panel_height=_PANEL_HEIGHT, width=WIDTH))


def _panel(prediction: "SolidPrediction", sites: list["Site"]) -> dict[str, Any]:
    """Lorentzian lines as tall as the multiplicities, with each site's interval below."""
    as_shifts = sites[0].shift is not None
    bands = np.array(
        [
            (s.shift, s.shift_low, s.shift_high) if as_shifts else (s.shielding, s.low, s.high)
            for s in sites
        ]
    )
    axis = Axis.around(bands.ravel().tolist())
    grid = np.union1d(np.linspace(axis.low, axis.high, WIDTH), bands[:, 0])
    offsets = (grid[:, None] - bands[:, 0]) / (_HALF_WIDTH * (axis.high - axis.low))
    curve = 1 / (1 + offsets**2) @ np.array([site.multiplicity for site in sites])
    unit = _PEAK_HEIGHT / curve.max()
    order = (-bands[:, 0]).argsort(kind="stable").tolist()
    places = _label_places([axis.x(bands[row, 0]) for row in order])
    marks = [
        {
            "site": sites[row],
            "band": bands[row].tolist(),
            "height": float(sites[row].multiplicity * unit),
            "label_x": place,
            "bar_y": rank % _BAR_ROWS * _BAR_STEP,
        }
        for rank, (row, place) in enumerate(zip(order, places, strict=True))
    ]
    return {
        "prediction": prediction,
        "element": sites[0].element,
        "quantity": "shift" if as_shifts else "shielding",
        "axis": axis,
        "curve": " ".join(
            f"{axis.x(x):.1f},{-y:.1f}" for x, y in zip(grid, curve * unit, strict=True)
        ),
        "marks": marks,
    }


def _label_places(sticks: list[float]) -> list[float | None]:
    """Spread evenly about their sticks; none if they cannot all fit."""
    from scipy.optimize import isotonic_regression

    steps = _LABEL_ROOM * np.arange(1, len(sticks) + 1)
    if steps[-1] > WIDTH:
        return [None] * len(sticks)
    places = isotonic_regression(sticks - steps).x.clip(0, WIDTH - steps[-1]) + steps
    return list(places.tolist())
