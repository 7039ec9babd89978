"""A genome scan on simulated genes: throughput, overhead, memory, power and false discoveries.

python tests/benchmarks/scan.py FOLDER [--genes 1000] [--parts scan workers overhead codeml]

FOLDER keeps the genes and the scan's results. Run it on an otherwise idle machine.
"""

import argparse
import csv
import os
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import genes
import numpy as np
import psutil
from paml import CODEML, log_likelihoods
from timing import PYCODEML, measure

from codeml_like import read_result
from codeml_like.analyses.run import run_job
from codeml_like.batch.jobs import BatchJob

SPECIES = (
    "(((s1:0.1,s2:0.12):0.08,s3:0.2)#1:0.25,(((s4:0.1,s5:0.14):0.06,s6:0.2):0.08,s7:0.3):0.06,"
    "(((s8:0.12,s9:0.08):0.1,s10:0.22):0.08,(s11:0.18,s12:0.15):0.14):0.1);"
)
COMMON = "outfile = mlc\nseqtype = 1\nCodonFreq = 2\ncleandata = 0\nverbose = 0\n"
TEMPLATE = "treefile = species.nwk\nmodels = M0 M1a M2a A_null A\nforeground = stem(s1, s3)\n"
IN_CODEML = (
    "model = 0\nNSsites = 0 1 2\nomega = 0.4\n",
    "model = 2\nNSsites = 2\nfix_omega = 1\nomega = 1\n",
    "model = 2\nNSsites = 2\nomega = 1.5\n",
)


def truth(number):
    """The model whose extra class is real in this gene, if any."""
    return {3: "M2a", 7: "A"}.get(number % 10)


def simulate(number):
    random = np.random.default_rng(number)
    rate, neutral = random.lognormal(0, 0.3), random.uniform(0.05, 0.35)
    newick = re.sub(r"(?<=:)[\d.]+", lambda length: f"{rate * float(length[0]):.4f}", SPECIES)
    weights, omegas = [1 - neutral, neutral], [[random.uniform(0.02, 0.25)], [1.0]]
    if truth(number):
        share = random.uniform(0.02, 0.1)
        weights = [*np.multiply(weights, 1 - share), share]
        omegas.append(
            [random.uniform(2, 6)]
            if truth(number) == "M2a"
            else [*omegas[0], random.uniform(4, 20)]
        )
    return genes.simulate(random, newick, random.integers(100, 1501), weights, omegas)


def lay_out(n_genes):
    Path("genes").mkdir(exist_ok=True)
    Path("species.nwk").write_text(SPECIES.replace("#1", ""))
    Path("scan.ctl").write_text(COMMON + TEMPLATE)
    paths = [Path(f"genes/g{number:04d}.fasta") for number in range(n_genes)]
    for number, path in enumerate(paths):
        if not path.exists():
            path.write_text(simulate(number))
    return paths


def batch(paths, workers, out):
    """Wall seconds, CPU seconds of all processes, and the parent's and a worker's peak MB."""
    shutil.rmtree(out, ignore_errors=True)
    Path("list").write_text("".join(f"{path}\n" for path in paths))
    command = [PYCODEML, "batch", "scan.ctl", "--alignments", "list", "--out", out]
    start, before, peaks = time.monotonic(), sum(os.times()[2:4]), {}
    parent = psutil.Popen([*command, "--workers", str(workers)], stdout=subprocess.DEVNULL)
    while parent.poll() is None:
        try:
            for process in (parent, *parent.children()):
                status = Path(f"/proc/{process.pid}/status").read_text()
                peaks[process.pid] = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024
            parent.wait(0.5)
        except psutil.Error, OSError, TypeError:  # still running, or just ended
            continue
    assert parent.returncode == 0
    seconds = time.monotonic() - start, sum(os.times()[2:4]) - before
    return *seconds, peaks.pop(parent.pid), max(peaks.values())


def describe(paths, workers, out):
    wall, cpu, parent, worker = batch(paths, workers, out)
    print(
        f"{len(paths)} genes on {workers} workers: {wall:.1f} s, {cpu:.1f} CPU s, "
        f"{3600 * len(paths) / cpu:.0f} genes per core-hour; peak {parent:.0f} MB in the parent, "
        f"{worker:.0f} MB in a worker"
    )
    return wall


def summary(out):
    with open(f"{out}/summary.tsv") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def scan(paths, _):
    describe(paths, 2, "scan")
    rows = summary("scan")
    print(f"Not converged: {sum(row['converged'] != 'true' for row in rows)} of {len(rows)} tests")
    for model in ("M2a", "A"):
        own = [row for row in rows if row["alternative"] == model]
        kinds = np.array([str(truth(int(row["job"][1:]))) for row in own])
        p, q = (np.array([float(row[key]) for row in own]) for key in ("p_value", "q_value"))
        found = {
            kind: f"{((q < 0.05) & (kinds == kind)).sum()} of {(kinds == kind).sum()}"
            for kind in ("M2a", "A", "None")
        }
        print(
            f"{model}: q < 0.05, by the gene's true model: {found}; p < 0.05 in "
            f"{(p[kinds == 'None'] < 0.05).mean():.1%} of genes without selection"
        )


def workers(paths, options):
    one, two = (describe(paths[: options.sample], count, "sample") for count in (1, 2))
    print(f"Two workers are {one / two:.2f} times as fast as one")


def overhead(paths, options):
    """Against the same fits, from jobs that are already read, with nothing written.

    Both run at once, since the machine's speed drifts by more than they differ.
    """
    paths = paths[: options.sample]
    places = (Path.cwd(), Path("sample"), 1, None)
    jobs = [BatchJob("", "scan.ctl", str(path), *places).open().job() for path in paths]
    run_job(jobs[0])
    with ThreadPoolExecutor() as pool:
        beside, start = pool.submit(batch, paths, 1, "sample"), time.thread_time()
        for job in jobs:
            run_job(job)
        fits, cpu = time.thread_time() - start, beside.result()[1]
    print(f"Fits alone {fits:.1f} CPU s; the batch {cpu:.1f}, or {cpu / fits - 1:.1%} more")


def codeml(paths, options):
    paths = paths[: options.codeml_sample]
    Path("codeml").mkdir(exist_ok=True)
    Path("codeml/tree").write_text(re.sub(r":[\d.]+", "", SPECIES).replace("#", " #") + "\n")
    ours = batch(paths, 1, "sample")[1]
    for method in (0, 1):
        seconds, gains = 0, []
        for path in paths:
            theirs = []
            for keys in IN_CODEML:
                files = f"seqfile = ../{path}\ntreefile = tree\nmethod = {method}\n"
                Path("codeml/codeml.ctl").write_text(COMMON + files + keys)
                seconds += measure([CODEML], "codeml")[0]
                theirs += log_likelihoods(Path("codeml/mlc").read_text())
            fits = read_result(Path("sample", path.stem, "mlc.json")).fits
            gains += [fit["lnL"] - total for fit, total in zip(fits, theirs, strict=True)]
        print(
            f"codeml, method = {method}: {seconds:.0f} CPU s for {len(paths)} genes against "
            f"{ours:.2f}: {3600 * len(paths) / seconds:.1f} genes per core-hour, "
            f"{seconds / ours:.0f}x; lnL gain {min(gains):.4f} to {max(gains):.4f}"
        )


def main():
    parts = {part.__name__: part for part in (scan, workers, overhead, codeml)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--genes", type=int, default=1000)
    parser.add_argument("--sample", type=int, default=100, help="for workers and overhead")
    parser.add_argument("--codeml-sample", type=int, default=4)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    os.chdir(options.folder)
    paths = lay_out(options.genes)
    for name in options.parts:
        parts[name](paths, options)


if __name__ == "__main__":
    main()
