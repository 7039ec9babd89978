"""What `pycodeml chibar2` prints."""

from collections.abc import Iterator, Mapping

from .text import table


def chibar_lines(
    weights: Mapping[int, float], points: Mapping[float, float], tested: tuple[float, float] | None
) -> Iterator[str]:
    """`points` go by level; `tested` is a statistic with its p-value."""
    terms = " + ".join(f"{weight:g} chi2({df})" for df, weight in weights.items() if weight)
    yield f"Distribution: {terms}\n"
    if tested:
        yield f"Statistic:    {tested[0]:g}\np-value:      {tested[1]:.9g}\n"
    rows = [(f"{level:g}", f"{point:.4f}") for level, point in points.items()]
    yield from (f"{line}\n" for line in ["", *table(("Level", "Point"), rows, numeric=(1,))])
