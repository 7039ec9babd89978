"""The keys `ndata`, `bootstrap` and `Mgene`."""

import re

from ..data.messages import Warn
from ..data.text import parse_number
from .syntax import Settings

BOOTSTRAP_FILE = "boot.txt"
GENE_TREES_FILE = "genetrees.trees"


def tree_source(settings: Settings) -> str:
    """What follows the number of `ndata`: "separate_trees", "maintree", "maintree 0" or nothing."""
    form, option = _ndata_words(settings)
    if form == "maintree" and parse_number(option) in (None, 0, 1):
        return "maintree 0" if parse_number(option) == 0 else form
    if form == "separate_trees":
        return form
    # Any other words are a comment, unless they look like an attempt at these.
    if re.search(r"sep[ae]rate|main.?tree", settings.text("ndata").lower()):
        raise settings.error(
            "ndata", "after the number, write separate_trees, maintree, maintree 0 or maintree 1."
        )
    return ""


def sole_output(settings: Settings) -> str | None:
    """The file that is asked for in place of an analysis. Faulty values are refused later."""
    if "bootstrap" in settings and parse_number(_words(settings, "bootstrap")[0]) != 0:
        return BOOTSTRAP_FILE
    form, option = _ndata_words(settings)
    return GENE_TREES_FILE if (form, parse_number(option)) == ("maintree", 0) else None


def separates_genes(settings: Settings, source: str, n_partitions: int, warn: Warn) -> bool:
    """Whether each partition of this alignment is to be analysed on its own."""
    option = settings.integer("Mgene", 0)
    if option and n_partitions == 1:
        warn(settings.about("Mgene", f"this has no effect, since {source} has no partitions."))
    return option == 1 and n_partitions > 1


def _ndata_words(settings: Settings) -> list[str]:
    return _words(settings, "ndata")[1:3]


def _words(settings: Settings, key: str) -> list[str]:
    return [*settings.text(key).lower().replace(";", " ").split(), "", "", ""]
