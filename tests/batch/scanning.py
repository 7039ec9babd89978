"""A small scan, and what it leaves on disk."""

import csv
import re

import genes
import numpy as np

from codeml_like.batch.run import Request, run_batch

SPECIES = "(((s1:.2,s2:.2):.2,s3:.3):.3,(s4:.2,s5:.3):.2,s6:.4);"
TEMPLATE = """
treefile = species.nwk
outfile = mlc
seqtype = 1
CodonFreq = 2
models = M0 branch
foreground = stem(s1, s3)
"""


def gene(number, absent=()):
    """Longer as its number grows."""
    fasta = genes.simulate(np.random.default_rng(number), SPECIES, 40 + number)
    return "".join(f">{r}" for r in fasta.split(">")[1:] if r.split()[0] not in absent)


def lay_out(folder, n_genes):
    (folder / "genes").mkdir(parents=True)
    (folder / "species.nwk").write_text(SPECIES)
    (folder / "scan.ctl").write_text(TEMPLATE)
    for number in range(n_genes):
        (folder / "genes" / f"g{number}.fa").write_text(gene(number, ["s2"] * (number % 2)))


def scan(folder, out="out", **options):
    arguments = [str(folder / "scan.ctl")], [str(folder / "genes")]
    return run_batch(Request(*arguments, folder / out, **options))


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def contents(out):
    """Every file with something for a user to see, less the time that it took."""
    visible = (path for path in out.rglob("*") if path.is_file() and ".batch" not in path.parts)
    return {
        path.relative_to(out).as_posix(): re.sub("Time used.*", "", path.read_text())
        for path in visible
        if path.name != ".finished.json" and path.stat().st_size
    }


def stamps(out):
    """For each finished job, what changes if it is run again."""
    return {path.parent.name: path.stat().st_mtime_ns for path in out.glob("*/.finished.json")}
