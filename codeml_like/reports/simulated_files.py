"""The alignments that `pycodeml simulate` writes, each with the truth about its sites."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from ..analyses.generators import Draw, spelt
from ..analyses.job import Job
from ..data.errors import writing
from ..data.genetic_code import GeneticCode
from ..data.messages import counted, printable
from .files import check_paths, write_files

EXTENSIONS = {"phylip": "phy", "fasta": "fasta"}


def simulated_path(outfile: Path, number: int | str, ending: str) -> Path:
    return Path(f"{outfile}.sim{number}.{ending}")


def clear_simulated(outfile: Path, inputs: Sequence[Path]) -> None:
    """Remove an earlier simulation's files, which could pass for this one's."""
    pattern = re.escape(outfile.name) + r"\.sim[0-9]+\.(phy|fasta|truth\.tsv)"
    with writing(outfile):
        earlier = [path for path in outfile.parent.iterdir() if re.fullmatch(pattern, path.name)]
        check_paths(earlier, inputs)
        for path in earlier:
            path.unlink()


def write_simulated(
    outfile: Path, layout: str, names: Sequence[str], code: GeneticCode, draws: Iterable[Draw]
) -> None:
    def files() -> Iterator[tuple[Path, Iterable[str]]]:
        for number, draw in enumerate(draws, 1):
            yield simulated_path(outfile, number, "truth.tsv"), _truth(draw.truth)
            text = _alignment(layout, names, spelt(code, draw.states))
            yield simulated_path(outfile, number, EXTENSIONS[layout]), text

    write_files(files())


def describe_simulated(job: Job, outfile: Path, layout: str) -> Iterator[str]:
    options = job.simulation
    count = options.replicates or 1
    source = job.models[0].name if options.generator == "null" else options.generator
    is_given = options.values is not None or (job.given and job.given.frozen)
    number = "1" if count == 1 else "N"
    lines = [f"Warning: {warning}" for warning in job.warnings]
    lines += [
        f"Simulated {counted(count, 'alignment')} under {source}, with "
        f"{'the given values' if is_given else 'values fitted to the alignment'}.",
        f"Wrote {simulated_path(outfile, number, EXTENSIONS[layout])}, and the truth about each "
        f"site in {simulated_path(outfile, number, 'truth.tsv')}",
    ]
    yield from (printable(line) + "\n" for line in lines)


def _alignment(layout: str, names: Sequence[str], letters: np.ndarray) -> Iterator[str]:
    if layout == "phylip":
        yield f"{len(names)} {letters.shape[1]}\n"
    form = "{}  {}\n" if layout == "phylip" else ">{}\n{}\n"
    for name, row in zip(names, letters, strict=True):
        yield form.format(" ".join(name.split()), row.tobytes().decode())


def _truth(columns: dict[str, np.ndarray]) -> Iterator[str]:
    yield "\t".join(["site", *columns]) + "\n"
    form = "%d" + "".join("\t%.8g" if c.dtype.kind == "f" else "\t%s" for c in columns.values())
    for site, cells in enumerate(zip(*columns.values(), strict=True), 1):
        yield form % (site, *cells) + "\n"
