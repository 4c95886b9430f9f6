"""A prediction as one picture."""

from collections.abc import Sequence

from markupsafe import Markup

from shiftdb.draw import render, spectrum
from shiftdb.draw.molecule import molecule_svg
from shiftdb.records import PROTON
from shiftdb.results import Prediction

_MOLECULE_HEIGHT = 360


def prediction_svg(predictions: Sequence[Prediction]) -> str:
    panels, top = [], 0
    for prediction in predictions:
        panels.append((top, prediction.name or prediction.smiles, labelled_svg(prediction)))
        top += _MOLECULE_HEIGHT
        for nucleus in dict.fromkeys(shift.nucleus for shift in prediction.shifts):
            panels.append((top, "", spectrum.spectrum_svg(prediction.signals(nucleus))))
            top += spectrum.HEIGHT
    return str(render("stack.svg", panels=panels, height=top))


def labelled_svg(prediction: Prediction) -> Markup:
    """Each atom's number with its own shift, or with its protons' if it has no other."""
    notes = {}
    for shift in sorted(prediction.shifts, key=lambda shift: shift.nucleus != PROTON):
        value = f"H {shift.shift:.2f}" if shift.nucleus == PROTON else f"{shift.shift:.1f}"
        notes[shift.atom] = f"{shift.atom + 1}: {value}"
    return molecule_svg(prediction.structure, notes, {}, (spectrum.WIDTH, _MOLECULE_HEIGHT))
