"""What the drop-in form prints: the few lines of PAML's that wrappers look for."""

from collections.abc import Iterable, Iterator

from ..analyses.results import Results
from ..data.messages import printable
from .paml import VERSION_LINE
from .text import clock
lazy from ..analyses.site_results import SiteResults


def warning_lines(warnings: Iterable[str]) -> Iterator[str]:
    for warning in warnings:
        # Wrappers take these for a failure wherever they stand, even inside a sequence's name.
        if "error" in warning.lower() or "err: " in warning.lower():
            warning = "see the summary file beside the outfile."
        yield f"warning: {printable(warning)}\n"


def pipeline_log(
    results: Results | SiteResults, seconds: float, version_line: str = VERSION_LINE
) -> Iterator[str]:
    yield version_line + "\n"
    yield from warning_lines(results.warnings)
    for fit in (fit for dataset in results.datasets for fit in dataset.fits):
        yield f"\nTREE # {fit.setting.number:2d}  {fit.model.name}\n"
        yield f"lnL  = {fit.log_likelihood:12.6f}\n"
    yield f"\nTime used: {clock(seconds)}\n"
