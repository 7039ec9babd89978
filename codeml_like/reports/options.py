"""Where a run's files go, and what PAML's layout needs to know beyond the results."""

import os
import stat
from pathlib import Path
from typing import NamedTuple

SUFFIXES = (".json", ".summary.txt", ".sites.tsv", ".ancestors.fasta")


def codeml_files(pairwise: bool, verbose: int, asked: Asked) -> tuple[str, ...]:
    own = ("2ML.dN", "2ML.dS", "2ML.t") if pairwise else ("lnf", *asked.files)
    fixed = ("rst", "rst1", "rub", "2NG.dN", "2NG.dS", "2NG.t", *own)
    return (*fixed, *["4fold.nuc"] * (verbose > 0), *SUFFIXES[:3])


def baseml_files(asked: Asked) -> tuple[str, ...]:
    fixed = ("rst", "rst1", "rub", "2base.t", "lnf", *["in.basemlg"] * asked.gamma)
    return (*fixed, *SUFFIXES[:2], *asked.files)


def aaml_files(pairwise: bool, has_matrix: bool, asked: Asked) -> tuple[str, ...]:
    own = ("2AA.t",) if pairwise else ("lnf", *["AAratefile.dat"] * has_matrix, *asked.files)
    return ("rst", "rst1", "rub", *own, *SUFFIXES[:2])


class Asked(NamedTuple):
    """The options that add a file."""

    gamma: bool
    ancestors: bool
    expansion: bool

    @property
    def files(self) -> list[str]:
        return [
            name
            for name, is_asked in zip(("rates", SUFFIXES[3], "rst2"), self, strict=True)
            if is_asked
        ]


def is_stream(path: Path) -> bool:
    """Whether a path is a device or a pipe, which cannot be replaced or have files beside it."""
    try:
        mode = os.stat(path).st_mode
    except OSError:
        return False
    # /dev/stdout passes for a plain file when it is redirected to one.
    return not stat.S_ISREG(mode) or str(path.parent) in ("/dev", "/dev/fd", "/proc/self/fd")


class OutputOptions(NamedTuple):
    folder: Path  # of the files whose names are fixed
    outfile: Path
    side_files: tuple[str, ...]  # by name, or by their suffix to the outfile
    pairwise: bool = False
    verbose: int = 1
    seqfile: str = ""  # as the user wrote them
    treefile: str = ""

    @property
    def journal(self) -> Path:
        """The finished replicates, which outlive a run so that the next can use them."""
        return Path(f"{self.outfile}.replicates")

    def paths(self) -> dict[str, Path]:
        """Every file of the run, by its fixed name or suffix. The main file, "", comes last."""
        paths = {name: self.folder / name for name in self.side_files if name not in SUFFIXES}
        if not is_stream(self.outfile):
            suffixes = (name for name in self.side_files if name in SUFFIXES)
            paths |= {suffix: Path(f"{self.outfile}{suffix}") for suffix in suffixes}
        return paths | {"": self.outfile}
