"""What PAML calls each model."""

from typing import NamedTuple

from ..models.base import CodonModel


class Title(NamedTuple):
    model: int  # the values of PAML's two keys
    nssites: int
    classes: str


_BRANCH_HEADINGS = (
    "One dN/dS ratio",
    "free dN/dS Ratios for branches",
    "several dN/dS ratios for branches",
    "NSbranch3",
)

PAML_MODELS = {
    "M0": Title(0, 0, "one-ratio"),
    "M1a": Title(0, 1, "NearlyNeutral"),
    "M2a": Title(0, 2, "PositiveSelection"),
    "M2a_rel": Title(0, 22, "M2a_rel"),
    "M3": Title(0, 3, "discrete"),
    "M4": Title(0, 4, "freqs"),
    "M5": Title(0, 5, "gamma"),
    "M6": Title(0, 6, "2gamma"),
    "M7": Title(0, 7, "beta"),
    "M8": Title(0, 8, "beta&w>1"),
    "M9": Title(0, 9, "beta&gamma"),
    "M10": Title(0, 10, "beta&gamma+1"),
    "M11": Title(0, 11, "beta&normal>1"),
    "M12": Title(0, 12, "0&2normal>0"),
    "M13": Title(0, 13, "3normal>0"),
    "free-ratio": Title(1, 0, "one-ratio"),
    "branch": Title(2, 0, "one-ratio"),
    "A": Title(2, 2, "PositiveSelection"),
    "B": Title(2, 3, "discrete"),
    "CmC": Title(3, 2, "PositiveSelection"),
    "CmD": Title(3, 3, "discrete"),
}


class _Titles(dict[str, Title]):
    """Models that PAML lacks, a user's among them, are laid out like M3 or like clade model D."""

    def __missing__(self, family: str) -> Title:
        return Title(0, 3, family)


TITLES = _Titles(PAML_MODELS, RELAX=Title(3, 3, "RELAX"))


def branch_heading(model: CodonModel) -> str:
    return _BRANCH_HEADINGS[TITLES[model.family].model]


def list_heading(model: CodonModel) -> str:
    """Among several models. One that PAML never lists goes by its own name."""
    title = TITLES[model.family]
    is_listed = model.family in PAML_MODELS and title.model == 0
    is_listed &= model.name.partition("(")[0] == model.family
    return f"Model {title.nssites}: {title.classes if is_listed else model.name}"
