"""Whole-process CPU time of RateAncestor and getSE under GTR, against baseml.

Both programs run at the same given estimates, so the fit is left out.

python tests/benchmarks/ancestors.py                    300 taxa by 3000 sites
python tests/benchmarks/ancestors.py 2000 5000 --alone  taxa and sites, without baseml
python tests/benchmarks/ancestors.py --keys getSE       only one of the two
"""

import argparse
import re
import tempfile
from pathlib import Path

from nucleotides import BASEML, CONTROL, write_inputs
from timing import PYCODEML, measure

GAMMA = CONTROL.format(method=0)
MODELS = {"GTR+G4": GAMMA, "GTR": GAMMA.replace("= 0\nalpha = 0.5", "= 1\nalpha = 0")}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("shape", type=int, nargs="*", default=[300, 3000])
    parser.add_argument("--alone", action="store_true")
    parser.add_argument("--keys", nargs="+", default=["RateAncestor", "getSE"])
    options = parser.parse_args()
    programs = {"pycodeml": [PYCODEML, "baseml"]} | ({} if options.alone else {"baseml": [BASEML]})
    for model, text in MODELS.items():
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_inputs(folder, *options.shape)
            tree = folder / "tree.nwk"
            tree.write_text(f"{options.shape[0]} 1\n{tree.read_text()}")
            (folder / "baseml.ctl").write_text(text)
            measure(programs["pycodeml"], folder)
            vector = re.findall(r"^lnL.*\n.*\n(.*)", (folder / "mlb").read_text(), re.MULTILINE)[0]
            (folder / "in.baseml").write_text(f"-1 {vector}\n")
            for key in ("", *(f"{key} = 1" for key in options.keys)):
                (folder / "baseml.ctl").write_text(f"{text}{key}\n")
                for program, command in programs.items():
                    seconds, megabytes = measure(command, folder)
                    print(f"{model:7} {key:17} {program:9} {seconds:7.2f} s {megabytes:6.0f} MB")


if __name__ == "__main__":
    main()
