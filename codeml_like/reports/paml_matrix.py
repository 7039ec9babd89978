"""Frequency parameters, selection on codons and aaDist, as PAML's files show them."""

from collections.abc import Iterator

import numpy as np

from ..analyses.matrix_fit import STRONG, MatrixFit, Selection
from ..analyses.results import Fit
from ..data.genetic_code import AMINO_ACIDS, CODONS, GeneticCode
from .paml_fits import has_pair_table
from .text import row

_BASES = " %9.5f (T) %9.5f (C) %9.5f (A) %9.5f (G)"


def frequency_lines(found: MatrixFit, code: GeneticCode) -> Iterator[str]:
    if len(found.bases) == 3:
        yield f"\nCodon frequency model: {found.frequency_model}\nFrequency parameters:\n"
        for position, frequencies in enumerate(found.bases, 1):
            yield f"Position {position}:  {row(_BASES, frequencies)}\n"
    elif len(found.bases):
        yield f"\nFrequency parameters:\n{row(_BASES, found.bases)}"
    if found.codons is not None:
        with_stops = np.bincount(code.sense, found.codons, len(CODONS))
        yield "\nEquilibrium codon frequencies (evolver-style):\n"
        yield row("%12.8f" * 4 + "\n", with_stops)
    if found.amino_acids is not None:
        yield "\nEquilibrium amino acid frequencies:\n"
        yield row("%12.8f" * 10 + "\n", found.amino_acids)
    if found.fitnesses is not None:
        last, fitnesses = f"amino acid {code.translation[code.sense[-1]]}", found.fitnesses
        if found.amino_acids is None:
            last, fitnesses = CODONS[code.sense[-1]], fitnesses[:-1]
        yield f"\nfitness for {len(fitnesses)} codons ({last} has fitness 0)\n"
        yield row(" %9.6f", fitnesses.round(9) + 0.0) + "\n"


def replacement_lines(fit: Fit, found: MatrixFit) -> Iterator[str]:
    values, classes = fit.values, found.pair_classes
    if "a" in fit.estimated:
        yield f"\nomega (dN/dS) = {fit.omegas[0, 0]:8.5f}\n"
        yield f"\nb = {values['b']:9.5f}\na = {values['a']:9.5f}\n"
    if classes is None:
        return
    omegas = values["class_omegas"].reshape(fit.omegas.shape[1], -1)
    if len(omegas) > 1:
        yield "\nw (dN/dS) for branch-type and amino acid class:\n"
        for kind, own in enumerate(omegas):
            yield f"Branch type {kind}: {row(' %9.5f', own)}\n"
        return
    yield "\nw (dN/dS) classes for amino acid pairs:\n"
    for number, omega in enumerate(omegas[0]):
        pairs = np.argwhere(np.tril(classes == number)).tolist()
        names = "".join(f" {AMINO_ACIDS[i]}{AMINO_ACIDS[j]}" for i, j in pairs)
        yield f" {omega:9.5f}: {names}{' (background ratio)' * (number == 0)}\n"


def matrix_rst(fit: Fit, found: MatrixFit, code: GeneticCode) -> Iterator[str]:
    if found.selection:
        yield from _selection_tables(found.selection, code)
    if found.pair_classes is not None and has_pair_table(fit):
        omegas = np.append(fit.values["class_omegas"], 0)[found.pair_classes]
        for i, j in np.transpose(np.tril_indices(len(AMINO_ACIDS), -1)).tolist():
            yield f"{AMINO_ACIDS[i]}{AMINO_ACIDS[j]} {i + 1:3d} {j + 1:3d} {omegas[i, j]:8.5f}\n"
        yield "\n"


def matrix_rst1(found: MatrixFit) -> str:
    return row("\t%.4f", [*found.bases[0], *found.selection.means]) if found.selection else ""


def _selection_tables(selection: Selection, code: GeneticCode) -> Iterator[str]:
    yield "I\tJ\tij\t2Ns_IJ\tpMut_IJ\tpSub_IJ\t2Ns_JI\tpMut_JI\tpSub_JI\n\n"
    by_direction = np.stack([selection.coefficients, *selection.flows[:2]], axis=2)
    table = np.hstack([by_direction.reshape(len(by_direction), -1), *selection.flows[2:]])
    for (first, second), numbers in zip(code.sense[selection.codons], table, strict=True):
        pair = CODONS[first], CODONS[second]
        change = next(old + new for old, new in zip(*pair, strict=True) if old != new)
        yield "\t".join([*pair, change]) + row("\t%.5f", numbers) + "\n"
    yield "\n\nHistograms\n2Ns\tFMut\tFSub(CodonUsage)\tFSubw(after w)\n\n"
    form = "%.5f" + "\t%.5f" * len(selection.histograms) + "\n"
    yield row(form, np.column_stack([selection.bins, *selection.histograms]))
    yield f"\nProportion of advantageous (S > 0) mutations:\n {selection.advantageous:.5f}\n"
    yield f"\nProportions of good & bad mutations (|S| > {STRONG:.4f}) among mutations:\n"
    yield f"{selection.good:.5f}  {selection.bad:.5f}\n"
    yield row("\nmean |Ns| = %.5f\tmean Ns+ = %.5f\tmean Ns- = %.5f\n\n", selection.means)
