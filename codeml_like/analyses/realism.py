"""Whether simulated alignments resemble the real one."""

from collections.abc import Iterator, Sequence

import numpy as np

from .composition import CATEGORIES, MOST_AMINO_ACIDS, Composition, correlation
from .replicates import Measurement
from .results import Resemblance

# A verdict rests only on statistics that no tested process drives.
_LENGTH_FACTOR = 1.5
_MARGINS = {"amino acids": 0.2, "codons": 0.25}  # beyond the distance of a typical replicate


def realism(real: Measurement, replicates: Sequence[Measurement]) -> list[Resemblance]:
    rows = []
    names = ("M0 tree length", "M0 synonymous tree length", "M0 omega")
    for index, name in enumerate(names):
        own = real.one_ratio[index]
        allowed = (own / _LENGTH_FACTOR, own * _LENGTH_FACTOR) if "synonymous" in name else None
        rows.append(_row(name, own, [r.one_ratio[index] for r in replicates], allowed))
    counted = [dict(_counts(r.composition)) for r in replicates]
    rows += [_row(name, own, [c[name] for c in counted]) for name, own in _counts(real.composition)]

    parts = zip(*(r.composition for r in replicates), strict=True)
    # Pooling the replicates keeps their sampling noise from counting against a short gene.
    pooled = Composition(*(np.sum(part, axis=0) for part in parts))
    own_frequencies, pooled_frequencies = _frequencies(real.composition), _frequencies(pooled)
    for name, simulated in pooled_frequencies.items():
        alike = correlation(own_frequencies[name], simulated)
        rows.append(Resemblance(f"correlation of {name}", None, alike, None, None))
    # A correlation is mere noise where frequencies are even, so the verdict rests on distances.
    for name, margin in _MARGINS.items():
        simulated = pooled_frequencies[name]
        chance = [_distance(_frequencies(r.composition)[name], simulated) for r in replicates]
        row = _row(f"distance of {name}", 0, chance, (0, float(np.median(chance)) + margin))
        rows.append(row._replace(real=None, simulated=_distance(own_frequencies[name], simulated)))
    return rows


def lacks_fast_sites(real: Measurement, replicates: Sequence[Measurement]) -> bool:
    """Whether the gene has far more columns of three or more amino acids, or of four or five."""

    def at_least(measurement: Measurement) -> np.ndarray:
        return measurement.composition.amino_acids_per_site[:1:-1].cumsum()

    most = np.quantile([at_least(replicate) for replicate in replicates], 0.95, axis=0)
    return bool((at_least(real) > 1.5 * most + 3).any())


def _frequencies(counts: Composition) -> dict[str, np.ndarray]:
    pairs = counts.pairs[np.triu_indices(len(counts.pairs), 1)]
    return {"amino acids": counts.amino_acids, "codons": counts.codons, "amino-acid pairs": pairs}


def _distance(a: np.ndarray, b: np.ndarray) -> float:
    """The share of one distribution that must move to make it the other."""
    return float(np.abs(a / a.sum() - b / b.sum()).sum() / 2)


def _counts(counts: Composition) -> Iterator[tuple[str, float]]:
    yield from zip(
        (f"{name} columns" for name in CATEGORIES), counts.categories.tolist(), strict=True
    )
    for n, count in enumerate(counts.amino_acids_per_site.tolist(), 1):
        more = " or more" * (n == MOST_AMINO_ACIDS)
        yield f"columns with {n}{more} amino acid{'s' * (n > 1)}", count


def _row(
    name: str, real: float, simulated: Sequence[float], allowed: tuple[float, float] | None = None
) -> Resemblance:
    low, median, high = np.quantile(simulated, [0.05, 0.5, 0.95]).tolist()
    return Resemblance(name, float(real), median, (low, high), allowed)
