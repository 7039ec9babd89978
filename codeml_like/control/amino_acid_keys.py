"""The keys of a job on amino acids, seqtype 2 or 3."""

import os
from collections.abc import Collection
from pathlib import Path

from ..analyses.site_job import SiteJob
from ..data.alignment import Alignment
from ..data.errors import InputError
from ..data.genetic_code import N_CODES, genetic_code
from ..data.limits import MAX_CONTROL_BYTES
from ..data.messages import Warn, quoted
from ..data.proteins import is_plainly_dna, translated
from ..data.rate_file import checked_frequencies, read_rate_file
from ..data.text import read_text
from ..models.amino_acid import (
    EMPIRICAL,
    ESTIMATED,
    FAMILIES,
    PAIRS,
    WITHOUT_PARAMETERS,
    citation,
)
from ..models.chains import AminoAcidInputs, ChainModel
from ..models.nucleotide import choose_nucleotide_model
from . import tree_keys
from .datasets import DatasetReader
from .distance_files import DISTANCE_FILES, rate_file, read_distances
from .model_keys import LARGEST_RATIO, asks_for_gamma, fixed_shape, names_gamma
from .refusals import refuse_codon_keys, refuse_correlated_rates, refuse_nucleotide_keys
from .simulation_keys import chosen_analyses
from .site_keys import common_options, distinct_models, gamma_classes, model_names
from .syntax import Settings

_ANALYSES = ("parametric-bootstrap", "goldman-cox")
_BY_NAME = {family.upper(): family for family in FAMILIES.values()}


def amino_acid_options(
    settings: Settings, base: Path, reader: DatasetReader, warn: Warn
) -> SiteJob:
    """A job without its data."""
    if "seqtype" not in settings:
        # The other keys may well be meant for codons, and their faults would hide this one.
        _refuse_dna(settings, reader.alignments(protein=True)[0])
    mode = tree_keys.run_mode(settings)
    _refuse_unsupported(settings, mode)
    names = model_names(settings, warn) if "models" in settings else [_paml_name(settings)]
    families = {_family(settings, "models", name) for name in names}
    inputs = _inputs(settings, base, families, warn)
    models = distinct_models(settings, (_named(settings, "models", name, inputs) for name in names))
    analyses = chosen_analyses(settings, _ANALYSES, "amino acids")
    if mode == tree_keys.PAIRS:
        _check_pairs(settings, models, analyses)
        return SiteJob((), models, pairwise=True)
    return common_options(
        settings, models, analyses, lambda name: _named(settings, "tests", name, inputs), warn
    )


def as_protein(settings: Settings, alignment: Alignment, clean: bool, warn: Warn) -> Alignment:
    if settings.integer("seqtype", 2) == 3:
        return translated(alignment, genetic_code(_code(settings)), clean, warn)
    _refuse_dna(settings, alignment)
    if alignment.is_coding:
        raise InputError(f"{alignment.source}: option GC is for nucleotides. Remove it.")
    partitions, length = alignment.partitions, alignment.characters.shape[1]
    if partitions is not None and len(partitions) != length:
        raise InputError(f"{alignment.source}: the partitions must cover all {length} columns.")
    return alignment


def _refuse_dna(settings: Settings, alignment: Alignment) -> None:
    if is_plainly_dna(alignment):
        raise settings.error(
            "seqtype",
            f"codeml would read amino acids, but {alignment.source} holds DNA. Set it to 1 for "
            "codons, to 3 to translate them, or to 0 for nucleotides.",
        )


def _refuse_unsupported(settings: Settings, mode: int) -> None:
    if mode not in (0, tree_keys.PAIRS, *tree_keys.SEARCHES):
        raise settings.error(
            "runmode", "amino acids take 0 (given trees), 1 to 5 (searches) or -2 (pairs)."
        )
    refuse_codon_keys(settings)
    refuse_nucleotide_keys(settings)
    if (asks_for_gamma(settings) or names_gamma(settings)) and mode != tree_keys.PAIRS:
        refuse_correlated_rates(settings)


def _paml_name(settings: Settings) -> str:
    number = settings.integer("model", 3)
    if number not in FAMILIES:
        known = ", ".join(f"{n} ({family})" for n, family in FAMILIES.items())
        name = "FromCodon0" if number == 5 else "this"
        raise settings.error("model", f"{name} is not supported. Amino acids take {known}.")
    return FAMILIES[number] + "+G" * asks_for_gamma(settings)


def _family(settings: Settings, key: str, name: str) -> str:
    family = _BY_NAME.get(name.upper().partition("+")[0])
    if family is None:
        raise settings.error(
            key,
            f"the model {quoted(name)} is not supported. The amino-acid models are "
            f"{', '.join(FAMILIES.values())}, each also with +I, +G or both. For JTT, WAG, LG and "
            "the like, write Empirical and name their file in aaRatefile.",
        )
    return family


def _named(settings: Settings, key: str, name: str, inputs: AminoAcidInputs) -> ChainModel:
    family, n_gamma = _family(settings, key, name), gamma_classes(settings, name)
    try:
        # Rates among sites are spelt as for nucleotides.
        rates = choose_nucleotide_model("JC" + name[len(family) :], n_gamma)
    except InputError:
        problem = f"in {quoted(name)}, only +I and +G (with 2 to 100 classes) may follow {family}."
        raise settings.error(key, problem) from None
    has_fixed_kappa = family == "FromCodon" and settings.flag("fix_kappa")
    return rates._replace(
        family=family,
        fixed_kappa=settings.number("kappa", 1, 0, LARGEST_RATIO) if has_fixed_kappa else None,
        fixed_shape=fixed_shape(settings) if rates.n_gamma else None,
        citation=citation(family, inputs),
        amino_acids=inputs,
    )


def _code(settings: Settings) -> int:
    return settings.integer("icode", 0, 0, N_CODES - 1)


def _inputs(
    settings: Settings, base: Path, families: Collection[str], warn: Warn
) -> AminoAcidInputs:
    inputs = AminoAcidInputs(_code(settings))
    if "FromCodon" in families and (number := settings.integer("aaDist", 0)):
        if abs(number) > len(DISTANCE_FILES):
            raise settings.error("aaDist", "amino acids take only the distances, -6 to 6.")
        inputs = inputs._replace(
            distance_file=DISTANCE_FILES[abs(number) - 1],
            distances=tuple(read_distances(base, number)[PAIRS].tolist()),
            is_linear=number < 0,
        )
    file = rate_file(settings, base)
    is_needed = any(family in EMPIRICAL for family in families)
    if is_needed and not file.is_present:
        raise settings.error(
            "aaRatefile",
            f"the model needs a matrix, and there is no {os.path.abspath(file.path)}. Name a file "
            "such as lg.dat, wag.dat or jones.dat, which come in PAML's dat folder.",
        )
    if not is_needed and not any(family in ESTIMATED for family in families):
        return inputs
    if not file.is_present:
        if "aaRatefile" in settings:
            warn(settings.about("aaRatefile", "there is no such file, so it gives no start."))
        return inputs
    text = read_text(file.path, file.name, MAX_CONTROL_BYTES, errors="replace")
    by_pair, rest = read_rate_file(text, file.name, warn)
    frequencies = checked_frequencies(rest, file.name, warn) if "Empirical" in families else ()
    return inputs._replace(
        rate_file=file.name,
        exchangeabilities=tuple(by_pair.tolist()),
        frequencies=tuple(map(float, frequencies)),
    )


def _check_pairs(
    settings: Settings, models: tuple[ChainModel, ...], analyses: tuple[str, ...]
) -> None:
    model = models[0]
    if len(models) > 1 or model.family not in WITHOUT_PARAMETERS or model.has_invariant:
        raise settings.error(
            "models" if "models" in settings else "model",
            "pairs take one of the models 0 to 3, since two sequences cannot give a matrix.",
        )
    if model.n_gamma and model.fixed_shape is None:
        raise settings.error(
            "fix_alpha", "two sequences cannot give alpha. Set fix_alpha = 1, and give alpha."
        )
    if analyses:
        raise settings.error("analysis", "pairs (runmode = -2) have no tests to analyse.")
