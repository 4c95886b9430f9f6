"""The verdict as a page."""

import numpy as np
from markupsafe import Markup

from shiftdb.draw import render
from shiftdb.draw.molecule import Colour, molecule_svg, neighbour_svg
from shiftdb.draw.spectrum import Axis, spectrum_svg, trace_svg
from shiftdb.results import Shift, atom_label
from shiftdb.verdicts import Candidate, Verdict

MOST_DETAILED = 8
_DENSITY_WIDTH, _DENSITY_HEIGHT = 300, 80
# Orange to blue, which colour-blind readers can tell apart.
_SCALE = np.log([0.003, 0.05, 0.4])
_COLOURS = np.array([(0.95, 0.42, 0.2), (1.0, 0.9, 0.6), (0.68, 0.84, 0.95)])


def colour_of(probability: float) -> Colour:
    red, green, blue = (float(np.interp(np.log(probability), _SCALE, c)) for c in _COLOURS.T)
    return red, green, blue


def candidate_svg(candidate: Candidate) -> Markup:
    """Each atom in the colour of its own probability, or of its protons' if that is lower."""
    lowest: dict[int, float] = {}
    for match in candidate.matches:
        for atom in match.signal.equivalent:
            lowest[atom] = min(match.probability, lowest.get(atom, 1))
    return molecule_svg(
        candidate.prediction.structure,
        {atom: str(atom + 1) for atom in lowest},
        {atom: colour_of(probability) for atom, probability in lowest.items()},
        (560, 280),
    )


def density_svg(signal: Shift, error: float | None = None) -> Markup:
    reach = max(signal.high - signal.low, 1.15 * abs(error or 0))
    axis = Axis(signal.shift - reach, signal.shift + reach, _DENSITY_WIDTH)
    errors = np.linspace(-reach, reach, 121)
    density = signal.errors.density(errors)
    heights = (_DENSITY_HEIGHT - 4) * density / density.max()
    points = [
        f"{axis.x(signal.shift + e):.1f},{_DENSITY_HEIGHT - height:.1f}"
        for e, height in zip(errors, heights, strict=True)
    ]
    observed = None if error is None else axis.x(signal.shift + error)
    return render("density.svg", axis=axis, points=points, observed=observed, base=_DENSITY_HEIGHT)


PICTURES = {
    "candidate_svg": candidate_svg,
    "density_svg": density_svg,
    "neighbour_svg": neighbour_svg,
    "spectrum_svg": spectrum_svg,
    "trace_svg": trace_svg,
    "atom_label": atom_label,
    "css_colour": lambda p: "#" + "".join(f"{round(255 * c):02x}" for c in colour_of(p)),
}
"""What templates can call."""


def report_html(verdict: Verdict, template: str = "report.html", *, on_page: bool = False) -> str:
    """`on_page` leaves each atom's evidence for the web page to fetch when it is clicked."""
    values = {"verdict": verdict, "ranked": verdict.ranked(), "most": MOST_DETAILED}
    return str(render(template, on_page=on_page, **values, **PICTURES))
