"""pycodeml against codeml 4.9j on random combinations of options, optimised and frozen.

python tests/studies/differential.py --cases 320 --cache FOLDER
python tests/studies/differential.py --seeds 17 --cache FOLDER

Every run's files stay in FOLDER/SEED, and codeml's are reused while their inputs are the same.
The exit status is 1 if a difference is not among the explained ones.
"""

import argparse
import os
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from differential_study import comparing
from differential_study.cases import draw_case
from differential_study.explained import counts_fixed_omega, explanation
from differential_study.frozen import frozen_at, interior_vector, single_fit
from differential_study.runs import run
from paml import CODEML
from running import COMMAND
from shared import SHARED

OUR_LIMIT = 60


def study(options, seed):
    """The case, how codeml's fit ended, both programs' seconds, and the checks."""
    case = draw_case(seed)
    checks, on_trees = [], case.keys["runmode"] == 0

    def codeml(stage, files):
        folder = options.cache / str(seed) / f"codeml-{stage}"
        return run([CODEML], folder, files, options.limit, True)

    def pycodeml(stage, files):
        folder = options.cache / str(seed) / f"pycodeml-{stage}"
        return run(COMMAND, folder, files, OUR_LIMIT, options.reuse)

    def record(findings, *runs):
        checks.extend(comparing.Check(*finding, *runs) for finding in findings)

    ours, theirs = pycodeml("fitted", case.files), codeml("fitted", case.files)
    ending = codeml_ending(case, theirs)
    record([("clean ending", comparing.soundness(ours))], ours, theirs)
    if ending != "refused or crashed" and not comparing.refused_by_name(case, ours.message):
        record([("accepted", ours.message if ours.status else "")], ours, theirs)
    if ours.status == 0 and ending in ("finished", "failed after a fit"):
        record(comparing.optimised(case, ours, theirs), ours, theirs)
    if ours.status == 0 and ending != "refused or crashed" and on_trees:
        single, place = single_fit(case)
        fit = ours.fits()[place]
        spare = [case.value("omega")] * counts_fixed_omega(case)
        files = frozen_at(single, interior_vector(single, fit) + spare)
        runs = pycodeml("frozen", files), codeml("frozen", files)
        problem = comparing.soundness(runs[0]) or (runs[0].message if runs[0].status else "")
        record([("clean frozen run", problem)], *runs)
        if not problem and not runs[1].out_of_time:
            record(comparing.frozen(*runs), *runs)
        if comparing.other_lnl(fit, theirs.fits()[place:], comparing.ROUNDED):
            # A better optimum counts only if codeml finds the same lnL there.
            again = codeml("confirming", frozen_at(single, fit.vector + spare))
            if not again.out_of_time:
                problem = comparing.other_lnl(fit, again.fits(), comparing.ROUNDED)
                record([("our optimum in codeml", problem)], ours, again)
    ending += ", pycodeml " + ("refused" if ours.status else "finished")
    return case, ending, (ours.seconds, theirs.seconds), checks


def codeml_ending(case, theirs):
    if theirs.out_of_time:
        return "out of time"
    has_distances = theirs.text("2AA.t") and "nan" not in theirs.text("2AA.t")
    if theirs.status == 0 and (has_distances or comparing.optima(case, theirs)):
        return "finished"
    # It stops if the matrix behind the standard errors is singular.
    return "failed after a fit" if theirs.fits() else "refused or crashed"


def report(results):
    """Prints the open differences as they come, then the counts. Returns the open seeds."""
    endings, seconds = Counter(), Counter()
    verdicts, known, open_seeds = defaultdict(Counter), defaultdict(set), set()
    for case, ending, (our_time, their_time), checks in results:
        endings[ending] += 1
        seconds.update(pycodeml=our_time, codeml=their_time)
        for check in checks:
            reason = check.problem and explanation(case, check)
            verdicts[check.topic][
                "explained" if reason else "open" if check.problem else "agree"
            ] += 1
            if reason:
                known[reason].add(case.seed)
            elif check.problem:
                if case.seed not in open_seeds:
                    print(f"seed {case.seed}: {case}")
                print(f"    {check.topic}: {check.problem}", flush=True)
                open_seeds.add(case.seed)
    print(
        f"\n{endings.total()} cases, {len(open_seeds)} with open differences:", *sorted(open_seeds)
    )
    for ending, number in sorted(endings.items()):
        print(f"{number:5} codeml {ending}")
    print("CPU seconds to fit:", ", ".join(f"{name} {time:.0f}" for name, time in seconds.items()))
    print(f"\n{'':24}agree explained open")
    for topic, tally in verdicts.items():
        print(f"{topic:24}{tally['agree']:5}{tally['explained']:10}{tally['open']:5}")
    print()
    for reason, seeds in known.items():
        print(f"{reason}:", *sorted(seeds))
    return open_seeds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=320, help="run the seeds below this")
    parser.add_argument("--seeds", type=int, nargs="+", help="run only these")
    parser.add_argument("--cache", type=Path, help="the folder that keeps the runs")
    parser.add_argument("--reuse", action="store_true", help="reuse pycodeml's runs too")
    parser.add_argument("--limit", type=int, default=6, help="CPU seconds for a run of codeml")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    if not CODEML or not SHARED.is_dir():
        sys.exit("The study needs PAML's codeml, and its matrices in ../shared/data/paml.")
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(options.workers) as pool:
        options.cache = options.cache or Path(scratch)
        seeds = options.seeds or range(options.cases)
        return int(bool(report(pool.map(partial(study, options), seeds))))


if __name__ == "__main__":
    sys.exit(main())
