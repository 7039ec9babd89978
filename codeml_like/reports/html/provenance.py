"""The end of a page: settings, versions and the papers to cite."""

from collections.abc import Iterator, Sequence

import matplotlib

from ... import __version__
from ..conclusions import Fields
from .page import Row, Section, tables

_JONES = "Jones, Youssef, Susko & Bielawski 2018, Mol. Biol. Evol. 35:1473"
_VERBYLA = "Verbyla, Yap, Pahwa, Shao & Huttley 2013, PLoS ONE 8:e69187"
_ANALYSES = {
    "load": ("Phenomenological load", _JONES),
    "misfits": ("MISFITS", "Nguyen, Klaere & von Haeseler 2011, Mol. Biol. Evol. 28:143"),
    "goldman_cox": ("Goldman-Cox", "Goldman 1993, J. Mol. Evol. 36:182"),
    "embedding": ("Embeddability", _VERBYLA),
    "tetrads": ("Embeddability", _VERBYLA),
}


def provenance(settings: Fields, version: str, papers: Sequence[tuple[str, str]]) -> Section:
    versions = {
        "pycodeml, for the results": version,
        "pycodeml, for this page": __version__,
        "matplotlib": matplotlib.__version__,
    }
    rows = (
        Row((name.replace("_", " "), _words(value)))
        for name, value in (settings | versions).items()
    )
    uses: dict[str, dict[str, None]] = {}
    for use, paper in papers:
        uses.setdefault(paper, {})[use] = None
    cited = (Row((", ".join(own), paper)) for paper, own in uses.items() if paper)
    blocks = tables("Settings and versions", ("Setting", "Value"), rows)
    return Section(
        "Settings and papers", blocks + tables("Papers to cite", ("For", "Paper"), cited)
    )


def _words(value: object) -> str:
    return ("no", "yes")[value] if isinstance(value, bool) else str(value)


def papers_of(result: Fields) -> Iterator[tuple[str, str]]:
    """What each is cited for, and the paper."""
    is_yn00 = "weighted_paths" in result["settings"]
    for dataset in result["datasets"]:
        for fit in dataset["fits"]:
            yield fit["model"], fit["citation"]
            if any(site["method"] == "BEB" for site in fit.get("selected_sites", ())):
                yield "BEB", "Yang, Wong & Nielsen 2005, Mol. Biol. Evol. 22:1107"
        if any(test["prd"] is not None for test in dataset["tests"]):
            yield "PRD", _JONES
        yield from (cited for analysis, cited in _ANALYSES.items() if dataset.get(analysis))
        if is_yn00:
            yield "Pairs", "Yang & Nielsen 2000, Mol. Biol. Evol. 17:32"
        elif dataset.get("pairs"):
            yield "Pairs", "Goldman & Yang 1994, Mol. Biol. Evol. 11:725"
    yield "PAML, whose methods pycodeml follows", "Yang 2007, Mol. Biol. Evol. 24:1586"
