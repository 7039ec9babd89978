"""The rate matrices of nucleotides. States run T, C, A, G."""

import re

import numpy as np

from ..data.errors import InputError
from ..data.messages import quoted
from ..engine.autodiff import Number, derive, join, plain
from ..engine.parameters import Parameter, Values, proportions
from .chains import Chain, ChainModel, all_changes

_YANG = "Yang 1994, J. Mol. Evol. 39:105"
_VERBYLA = "as in Verbyla, Yap, Pahwa, Shao & Huttley 2013, PLoS ONE 8:e69187"
# In the order of baseml's numbers.
CITATIONS = {
    "JC": "Jukes & Cantor 1969",
    "K80": "Kimura 1980, J. Mol. Evol. 16:111",
    "F81": "Felsenstein 1981, J. Mol. Evol. 17:368",
    "F84": "Kishino & Hasegawa 1989, J. Mol. Evol. 29:170",
    "HKY": "Hasegawa, Kishino & Yano 1985, J. Mol. Evol. 22:160",
    "T92": "Tamura 1992, Mol. Biol. Evol. 9:678",
    "TN93": "Tamura & Nei 1993, Mol. Biol. Evol. 10:512",
    "GTR": _YANG,
    "UNREST": _YANG,
    "GN": f"the general continuous Markov model, {_VERBYLA}",
    "BH": f"Barry & Hartigan 1987, {_VERBYLA}",
}
GENERAL = ("GN", "BH")  # every branch has a matrix of its own
BASEML_FAMILIES = tuple(family for family in CITATIONS if family not in GENERAL)
WITH_KAPPA = ("K80", "F84", "HKY", "T92")
WITH_FREQUENCIES = ("F81", "F84", "HKY", "T92", "TN93", "GTR")
_OTHER_NAMES = {"JC69": "JC", "K2P": "K80", "FEL": "F81", "HKY85": "HKY", "REV": "GTR"}
_SPECIAL_CASES = {
    "K80": ("JC",),
    "F81": ("JC",),
    "F84": ("F81", "K80"),
    "T92": ("K80",),
    "HKY": ("F81", "T92"),
    "TN93": ("HKY", "F84"),
    "GTR": ("TN93",),
    "UNREST": ("GTR",),
}

_SPACE = all_changes(4)
_FIRSTS, _SECONDS = np.triu_indices(4, 1)  # the pairs TC, TA, TG, CA, CG and AG
_PAIR = np.zeros((4, 4), dtype=np.intp)
_PAIR[_FIRSTS, _SECONDS] = _PAIR[_SECONDS, _FIRSTS] = range(6)
_PAIR_OF_RATE = _PAIR[_SPACE.sources, _SPACE.targets]
_TRANSITIONS = np.eye(6)[[0, 5]][:, _PAIR_OF_RATE]  # (2, n_rates): pyrimidines, purines
_IS_TRANSITION = _TRANSITIONS.sum(axis=0)
_GROUPS = np.repeat(np.eye(2), 2, axis=0)  # (4, 2)
_IS_STRONG = np.array([0.0, 1, 0, 1])


def _rates(name: str, size: int | None = None, midpoint: float = 3.0) -> Parameter:
    return Parameter(name, 1e-5, 999.0, size, midpoint)


def choose_nucleotide_model(name: str, n_gamma: int) -> ChainModel:
    """From a name such as HKY, GTR+I+G or JC+G8, in any case."""
    first, *suffixes = name.upper().split("+")
    family = _OTHER_NAMES.get(first, first)
    counts = [match[1] for s in suffixes if (match := re.fullmatch(r"G\(?(\d{0,3})\)?", s))]
    if family not in CITATIONS or len(suffixes) > bool(counts) + ("I" in suffixes):
        raise InputError(
            f"the model {quoted(name)} is not supported. The nucleotide models are "
            f"{', '.join(BASEML_FAMILIES)}, each also with +I, +G or both, and GN and BH."
        )
    if suffixes and family in GENERAL:
        raise InputError(f"{family} has no variation of rates, so it takes neither +I nor +G.")
    n_classes = int(counts[0] or n_gamma) if counts else 0
    if counts and not 2 <= n_classes <= 100:
        raise InputError(f"+G takes 2 to 100 classes; {n_classes} is out of limits.")
    return ChainModel(family, n_classes, "I" in suffixes, citation=CITATIONS[family])


def contains(larger: str, smaller: str) -> bool:
    """Whether one family of matrices is the other or a special case of it."""
    return larger == smaller or any(contains(f, smaller) for f in _SPECIAL_CASES.get(larger, ()))


def nucleotide_chain(model: ChainModel, observed: np.ndarray) -> Chain:
    return Unrestricted() if model.family == "UNREST" else Reversible(model, observed)


class Reversible(Chain):
    space = _SPACE

    def __init__(self, model: ChainModel, observed: np.ndarray) -> None:
        self._family = family = model.family
        if family in WITH_KAPPA:
            kappa, fixed = _rates("kappa"), model.fixed_kappa
            if family == "F84":
                kappa = kappa._replace(lower=0.0)  # which makes it F81
            self.rate_parameters = (kappa if fixed is None else kappa.fixed_at(fixed),)
        elif family == "TN93":
            self.rate_parameters = (_rates("kappas", 2),)
        elif family == "GTR":
            self.rate_parameters = (_rates("exchangeabilities", 5, 0.5),)

        self._observed = observed if family in WITH_FREQUENCIES else np.full(4, 0.25)
        if family == "T92":
            self._observed = _by_gc_content(observed @ _IS_STRONG)
        if family in WITH_FREQUENCIES and model.estimates_frequencies:
            free = proportions(4)._replace(name="frequencies", lower=1e-9)
            self.frequency_parameters = (
                Parameter("gc_content", 1e-5, 0.99999) if family == "T92" else free,
            )
        elif family in WITH_FREQUENCIES:
            self.n_counted = 1 if family == "T92" else 3

    def unscaled(self, values: Values) -> tuple[Number, Number]:
        frequencies = self._observed
        if self.frequency_parameters:
            frequencies = values[self.frequency_parameters[0].name]
            if self._family == "T92":
                frequencies = _by_gc_content(frequencies)
        return self._exchange(values, frequencies) * frequencies[_SPACE.targets], frequencies

    def nearest(self, rates: np.ndarray, frequencies: np.ndarray) -> Values:
        pairs = (rates / (frequencies + 1e-9) + 1e-9)[_FIRSTS, _SECONDS]
        kappas = pairs[[0, 5]] / pairs[1:5].mean()
        kappa = ((kappas - 1) * (frequencies @ _GROUPS) if self._family == "F84" else kappas).mean()
        options = {
            "kappa": kappa,
            "kappas": kappas,
            "exchangeabilities": pairs[:5] / pairs[5],
            "frequencies": frequencies,
            "gc_content": frequencies @ _IS_STRONG,
        }
        return {
            p.name: options[p.name] for p in (*self.rate_parameters, *self.frequency_parameters)
        }

    def _exchange(self, values: Values, frequencies: Number) -> Number:
        if not self.rate_parameters:
            return 1.0
        own = values[self.rate_parameters[0].name]
        if self._family == "GTR":
            return join(own, 1.0)[_PAIR_OF_RATE]
        if self._family == "F84":
            return 1 + own / (frequencies @ _GROUPS + 1e-30) @ _TRANSITIONS
        transitions = own @ _TRANSITIONS if self._family == "TN93" else own * _IS_TRANSITION
        return transitions + (1 - _IS_TRANSITION)


def _by_gc_content(content: Number) -> Number:
    return content * (_IS_STRONG - 0.5) + (1 - _IS_STRONG) / 2


class Unrestricted(Chain):
    """Eleven free rates, with G to A at 1, and the root at equilibrium."""

    space = _SPACE
    rate_parameters = (_rates("rates", 11, 0.5),)
    is_reversible = False

    def unscaled(self, values: Values) -> tuple[Number, Number]:
        rates = join(values["rates"], 1.0)
        # The equilibrium solves pi (Q + 1) = 1, with a matrix and a row of ones.
        inverse = np.linalg.inv(self.matrix(plain(rates)) + 1)
        frequencies = inverse.sum(axis=0)

        def pullback(adjoint: np.ndarray) -> np.ndarray:
            solved = inverse @ adjoint
            return frequencies[_SPACE.sources] * (solved[_SPACE.sources] - solved[_SPACE.targets])

        return rates, derive(frequencies, (rates, pullback))

    def nearest(self, rates: np.ndarray, frequencies: np.ndarray) -> Values:
        own = rates[_SPACE.sources, _SPACE.targets] + 1e-9
        return {"rates": own[:-1] / own[-1]}
