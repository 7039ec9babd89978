"""The files of yn00, in PAML's layout."""

from collections.abc import Iterable, Iterator, Sequence

from ..analyses.yn00 import Yn00Job, Yn00Result
from ..data.alignment import CodonAlignment
from ..engine.patterns import find_patterns
from . import paml_data
from .long_tables import long_table
from .text import row

_ESTIMATES = " %8.4f %7.4f %7.4f %6.4f +- %6.4f %7.4f +- %6.4f\n"
_POSITIONS = "".join(
    f"position  {position}:    T:%7.5f    C:%7.5f    A:%7.5f    G:%7.5f\n" for position in "123"
)
_LI_BLOCK = (
    "%s vs. %s\n\n"
    "L(i):  %9.1f %9.1f %9.1f  sum=%9.1f\n"
    "Ns(i): %9.4f %9.4f %9.4f  sum=%9.4f\n"
    "Nv(i): %9.4f %9.4f %9.4f  sum=%9.4f\n"
    "A(i):  %9.4f %9.4f %9.4f\n"
    "B(i):  %9.4f %9.4f %9.4f\n"
    "LWL85:  dS = %7.4f dN = %7.4f w =%7.4f S =%7.1f N =%7.1f\n"
    "LWL85m: dS = %7.4f dN = %7.4f w =%7.4f S =%7.1f N =%7.1f (rho = %.3f)\n"
    "LPB93:  dS = %7.4f dN = %7.4f w =%7.4f\n\n"
)
_YN_HEADING = (
    "\n\n(B) Yang & Nielsen (2000) method\n\n"
    "Yang Z, Nielsen R (2000) Estimating synonymous and nonsynonymous substitution rates under "
    "realistic evolutionary models. Mol. Biol. Evol. 17:32-43\n"
)
_LI_HEADING = (
    "\n\n(C) LWL85, LPB93 & LWLm methods\n\n"
    "Li W.-H., C.-I. Wu, Luo (1985) A new method for estimating synonymous and nonsynonymous rates "
    "of nucleotide substitutions considering the relative likelihood of nucleotide and codon "
    "changes. Mol. Biol. Evol. 2: 150-174.\n"
    "Li W-H (1993) Unbiased estimation of the rates of synonymous and nonsynonymous substitution. "
    "J. Mol. Evol. 36:96-99\n"
    "Pamilo P, Bianchi NO (1993) Evolution of the Zfx and Zfy genes - rates and interdependence "
    "between the genes. Mol. Biol. Evol. 10:271-281\n"
    "Yang Z (2006) Computational Molecular Evolution. Oxford University Press, Oxford. "
    "Eqs. 2.12 & 2.13\n\n"
)


def yn00_files(
    job: Yn00Job, results: Sequence[Yn00Result], seqfile: str, verbose: int
) -> dict[str, Iterable[str]]:
    files: dict[str, Iterable[str]] = {"rst": _rst(results), "rst1": (), "rub": ()}
    files |= {f"2YN.{name}": _matrices(results, name.lower()) for name in ("dN", "dS", "t")}
    return files | {"": _main(job, results, seqfile, verbose)}


def _main(job: Yn00Job, results: Sequence[Yn00Result], seqfile: str, verbose: int) -> Iterator[str]:
    for number, result in enumerate(results, 1):
        alignment = result.alignment
        if len(results) > 1:
            yield f"\n\nData set {number}\n"
        if verbose:
            patterns = find_patterns(alignment.codons, alignment.compatible)
            yield from paml_data.alignment_listing(alignment, patterns, verbose)
        yield f"YN00 {seqfile:>15}\n\nns ={len(alignment.names):4d}\tls ={alignment.n_sites:4d}\n"
        yield from _usage(alignment)
        yield "\n\n\n(A) Nei-Gojobori (1986) method\n\n"
        yield from paml_data.counted_table(alignment, result.nei_gojobori)
        yield _YN_HEADING + "\n(equal weighting of pathways)\n" * (not job.weighted_paths)
        yield "\nseq. seq.     S       N        t   kappa   omega     dN +- SE    dS +- SE\n\n"
        columns = [*result.pairs + 1, *result.yang_nielsen[:-2]]
        yield from long_table(" %3d %4d %7.1f %7.1f" + _ESTIMATES, columns)
        yield _LI_HEADING
        yield from _li_blocks(result)


def _usage(alignment: CodonAlignment) -> Iterator[str]:
    counts, translation = paml_data.codon_counts(alignment), alignment.code.translation
    frequencies = paml_data.position_frequencies(counts)
    yield "\nCodon position x base (3x4) table for each sequence.\n\n"
    for name, own in zip(alignment.names, frequencies, strict=True):
        yield f"{name:<20}\n{row(_POSITIONS, own)}\n"
    yield f"Average\n{row(_POSITIONS, frequencies.mean(axis=0))}\nCodon usage for each species\n"
    yield from paml_data.code_tables(translation, counts)
    yield "\nSums\n" + paml_data.code_table(translation, counts.sum(axis=0)[None], False)


def _li_blocks(result: Yn00Result) -> Iterator[str]:
    li = result.li
    labels = [f"{number} ({name})" for number, name in enumerate(result.alignment.names, 1)]
    counts = [column for counts in li[:3] for column in (*counts, counts.sum(axis=0))]
    columns = [*result.pairs, *counts, *(column for group in li[3:] for column in group)]
    return long_table(_LI_BLOCK, columns, labels, missing="-nan")


def _rst(results: Sequence[Yn00Result]) -> Iterator[str]:
    for number, result in enumerate(results, 1):
        yield f"\t{number}" * (len(results) > 1)
        yield from long_table(" YN:" + _ESTIMATES, result.yang_nielsen[2:-2])


def _matrices(results: Sequence[Yn00Result], field: str) -> Iterator[str]:
    for result in results:
        names, values = result.alignment.names, getattr(result.yang_nielsen, field)
        rows = paml_data.triangle_rows(values, len(names))
        yield from paml_data.distance_matrix(names, 20, rows)
        yield "\n"
