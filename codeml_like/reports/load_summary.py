"""The results of simulations in words and tables."""

from collections.abc import Iterator, Sequence
from functools import partial

from ..analyses.results import LEVEL, RatioTest, Resemblance, SimulatedTest, Simulations
from .text import number, table, wrapped


def verdict(result: SimulatedTest) -> str:
    """Of the load analysis."""
    if result.exceeds is None:
        return f"No verdict, because {result.no_verdict}."
    process = " and ".join(result.test.processes)
    if result.test.p_value >= LEVEL:
        return "The test is not significant, so there is no gain in fit to explain."
    if not result.exceeds:
        return (
            f"Load is a plausible explanation. Alignments simulated without {process} gain as "
            f"much, so this test alone is no evidence of {process}."
        )
    return (
        "Load does not explain the result. The gain is above that of 95% of the alignments "
        f"simulated without {process}."
    )


def simulation_sections(simulations: Simulations, several_trees: bool) -> Iterator[list[str]]:
    name = partial(_name, several_trees=several_trees)
    load, left_out, bootstrap = simulations
    if load:
        header = ("Phenomenological load", "PRD %", "PL median", "PL 95%")
        yield _table(header, load, [name(result.test) for result in load])
    sentences = [f"{name(result.test)}: {verdict(result)}" for result in load]
    sentences += [f"{name(test)} is left out of the load analysis: {why}" for test, why in left_out]
    yield wrapped(sentences)
    # Contrasts with the same replicates have the same table.
    for result in {id(result.realism): result for result in load if result.realism}.values():
        yield _realism(result)
    if bootstrap:
        yield bootstrap_table(bootstrap, several_trees)


def bootstrap_table(results: Sequence[SimulatedTest], several_trees: bool) -> list[str]:
    header = ("Parametric bootstrap", "2 dlnL", "null median", "null 95%")
    return _table(header, results, [_name(result.test, several_trees) for result in results])


def _name(test: RatioTest, several_trees: bool) -> str:
    tree = f", tree {test.null.setting.number}" * several_trees
    return f"{test.null.model.name} : {test.alternative.model.name}{tree}"


def _table(
    header: Sequence[str], results: Sequence[SimulatedTest], names: Sequence[str]
) -> list[str]:
    rows = [
        (
            name,
            *(number(x, ".3f") for x in (result.observed, result.median, result.upper)),
            number(result.p_value, ".3g"),
            f"{result.n_rejections} of {len(result.draws)}",
            str(result.n_failed),
            result.generator,
        )
        for result, name in zip(results, names, strict=True)
    ]
    header = (*header, "p", "False rejections", "Failed", "Generator")
    return table(header, rows, numeric=range(1, 7))


def _realism(result: SimulatedTest) -> list[str]:
    def between(ends: tuple[float, float] | None) -> str:
        return "" if ends is None else f"{ends[0]:.4g} to {ends[1]:.4g}"

    def cells(row: Resemblance) -> tuple[str, ...]:
        needed = between(row.allowed) + ": FAILS" * (not row.passes)
        numbers = (number(x, ".4g") for x in (row.real, row.simulated))
        return (row.statistic, *numbers, between(row.interval), needed)

    header = (f"Realism of {result.generator}", "Real", "Simulated", "5% to 95%", "Needed")
    constants = [f"{key.replace('_', ' ')} {x:.3g}" for key, x in result.constants.items()]
    lines = table(header, map(cells, result.realism), numeric=(1, 2))
    return lines + [f"Generated with {', '.join(constants)}"] * bool(constants)
