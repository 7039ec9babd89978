"""The keys that say what to simulate."""

import re

import numpy as np

from ..analyses.job import Simulation
from ..data.limits import MAX_COLUMNS, MAX_REPLICATES
from ..data.messages import Warn, quoted
from ..data.text import parse_number, read_text
from ..engine.autodiff import Number
from ..engine.parameters import Parameter, Values
from ..models.base import MAX_OMEGA
from .paths import NamedFile
from .syntax import Settings
lazy from ..data.fitness_table import read_fitnesses

_ANALYSES = ("load", "parametric-bootstrap", "goldman-cox")
_GENERATORS = ("mutsel", "site-omega", "null")
_STRINGENCIES = ("fitted", "published", "published-2019")


def chosen_analyses(settings: Settings, known: tuple[str, ...], data: str) -> tuple[str, ...]:
    words = settings.text("analysis").lower().replace(",", " ").split()
    if words == ["none"]:
        return ()
    if not set(words) <= set(known):
        raise settings.error(
            "analysis",
            f"the analyses for {data} are {', '.join(known)}. load needs seqtype = 1, and misfits "
            "and embedding need seqtype = 0.",
        )
    return tuple(dict.fromkeys(words))


def analysis_options(settings: Settings, fitnesses: NamedFile | None, warn: Warn) -> Simulation:
    """For a run."""
    words = chosen_analyses(settings, _ANALYSES, "codons")
    for key in ("generator", "stringency", "fitnesses"):
        if key in settings and "load" not in words:
            warn(settings.about(key, "this has no effect without analysis = load."))
    if "parameters" in settings:
        warn(settings.about("parameters", "only pycodeml simulate uses these values."))
    if not words:
        return Simulation()
    options = Simulation(analyses=words, replicates=replicate_count(settings))
    return _with_generator(options, settings, fitnesses, "mutsel") if "load" in words else options


def simulate_options(settings: Settings, fitnesses: NamedFile | None) -> Simulation:
    """For `pycodeml simulate`."""
    simulated_format(settings)  # so that a faulty value is refused with the others
    options = Simulation(replicates=replicate_count(settings))
    options = _with_generator(options, settings, fitnesses, "mutsel" if fitnesses else "null")
    n_sites = settings.integer("codons", 0, 1, MAX_COLUMNS // 3)
    if options.fitnesses is not None:
        if n_sites not in (0, len(options.fitnesses)):
            raise settings.error("codons", f"the fitness table has {len(options.fitnesses)} rows.")
        n_sites = len(options.fitnesses)
    return options._replace(n_sites=n_sites or None)


def simulated_format(settings: Settings) -> str:
    return settings.choice("format", "phylip", ("phylip", "fasta"))


def replicate_count(settings: Settings) -> int | None:
    return settings.integer("replicates", 0, 1, MAX_REPLICATES) or None


def _with_generator(
    options: Simulation, settings: Settings, fitnesses: NamedFile | None, default: str
) -> Simulation:
    options = options._replace(
        generator=settings.choice("generator", default, _GENERATORS),
        stringency=settings.choice("stringency", "fitted", _STRINGENCIES),
    )
    if fitnesses is None:
        return options
    if options.generator == "null":
        raise settings.error("fitnesses", "these need generator = mutsel or site-omega.")
    table = read_fitnesses(read_text(fitnesses.path, fitnesses.name), fitnesses.name)
    return options._replace(fitnesses=table)


def specified_values(settings: Settings, parameters: list[Parameter]) -> Values:
    """From `parameters = name numbers, name numbers`, and from the keys kappa and omega."""
    given: dict[str, list[float]] = {}
    numbers: list[float] | None = None
    if re.search(r"(?<![\w.])\d+,\d", settings.text("parameters")):
        raise settings.error("parameters", "write decimal points, and spaces between numbers.")
    for word in re.findall(r"[^\s,;:=]+", settings.text("parameters")):
        number = parse_number(word)
        if number is not None and numbers is not None:
            numbers.append(number)
        elif word.lower() in [p.name for p in parameters] and word.lower() not in given:
            numbers = given[word.lower()] = []
        else:
            known = ", ".join(p.name for p in parameters)
            raise settings.error(
                "parameters", f"{quoted(word)} is out of place. Name, once each: {known}."
            )
    return {p.name: _checked(settings, p, given.get(p.name)) for p in parameters}


def _checked(settings: Settings, p: Parameter, numbers: list[float] | None) -> Number:
    if numbers is None and p.size is None and p.lower == p.upper:
        numbers = [p.lower]
    if numbers is None and p.name in ("kappa", "omega") and p.name in settings:
        numbers = [settings.number(p.name, 0, 0, p.upper)]
    if numbers is None or len(numbers) != (p.size or 1):
        count = f"{p.size} numbers" if p.size else "a number"
        raise settings.error("parameters", f"write {p.name} and then {count}.")
    value = np.array(numbers)
    if not p.is_simplex and (np.equal(p.lower, p.upper) & (value != p.lower)).any():
        raise settings.error(
            "parameters", f"this gives {p.name} another value than it is fixed at."
        )
    if not p.admits(value) or value.max() > MAX_OMEGA:
        rule = (
            "add up to 1 and leave no part of the model empty" if p.is_simplex else "are in range"
        )
        raise settings.error("parameters", f"give values of {p.name} that {rule}.")
    return value / value.sum() if p.is_simplex else value if p.size else value[0]
