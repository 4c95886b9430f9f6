"""What was read of a sample, so that its owner can check it."""

from shiftdb.nmr.spectrum import PeakList
from shiftdb.verify.report import as_read


def reading_of(peaks: PeakList) -> list[str]:
    """Returns lines with the sample's conditions, its peaks, and what was set aside."""
    lines = [f"Sample: {peaks.summary()}"] if peaks.summary() else []
    lines += [f"Read as {name}: {text}" for name, text in as_read(peaks)]
    return lines + [f"Set aside: {line}" for line in peaks.set_aside]
