"""Other programs on the job in a folder: codeml.ctl, and for M0 gene.fasta and gene.nwk too."""

import itertools
import math
import re
import shutil
import subprocess
from functools import partial
from typing import NamedTuple

from paml import CODEML, log_likelihoods
from reference import codon_model
from timing import limited, measure

IQTREE = shutil.which("iqtree2") or shutil.which("iqtree")
HYPHY_SETTINGS = ("CPU=1", "ENV=RANDOM_SEED=1;")
_HYPHY_M0 = """
DataSet gene = ReadDataFile("gene.fasta");
DataSetFilter codons = CreateFilter(gene, 3, "", "", "{stops}");
global kappa = 2;
global omega = 0.4;
rates = {{{n},{n}}};
{rates}
frequencies = {{{frequencies}}};
Model one_ratio = (rates, frequencies, 1);
Tree tree = {newick}
LikelihoodFunction likelihood = (codons, tree);
Optimize(fit, likelihood);
fprintf("hyphy.txt", CLEAR_FILE, Format(fit[1][0], 0, 6));
"""


class Finish(NamedTuple):
    peer: str
    seconds: float
    totals: list[float]  # lnL, of the fits that it finished
    was_stopped: bool


def find_hyphy():
    """Debian's launcher joins all arguments into one, so ask it which build suits this CPU."""
    launcher = shutil.which("hyphy")
    if not launcher:
        return None
    notice = subprocess.run([launcher, "--version"], capture_output=True, text=True).stderr
    build = re.search(r"^Using (\S+)", notice, re.MULTILINE)
    return build[1] if build else launcher


def _finish(peer, command, folder, limit, output, read):
    path = folder / output
    path.unlink(missing_ok=True)
    seconds = measure(limited(command, math.ceil(limit)), folder)[0]
    totals = read(path.read_text()) if path.exists() else []
    return Finish(peer, seconds, list(map(float, totals)), seconds > 0.97 * math.ceil(limit))


def codeml(method, folder, limit):
    """A key's last line counts."""
    text = (folder / "codeml.ctl").read_text()
    (folder / "peer.ctl").write_text(f"{text}\nmethod = {method}\n")
    return _finish(f"codeml {method}", [CODEML, "peer.ctl"], folder, limit, "mlc", log_likelihoods)


def iqtree(icode, frequencies, folder, limit):
    model = f"GY+F{{{','.join(frequencies)}}}"
    options = f"-s gene.fasta -te plain.nwk -st CODON{icode + 1} -m {model} -T 1 -redo -keep-ident"
    _plain_tree(folder)
    read = partial(re.findall, r"Log-likelihood of the tree: (\S+)")
    return _finish("IQ-TREE", [IQTREE, *options.split()], folder, limit, "gene.fasta.iqtree", read)


def hyphy(icode, frequencies, folder, limit):
    code = codon_model.translation(icode)
    codons, rates = sorted(code), []
    for (i, old), (j, new) in itertools.permutations(enumerate(codons), 2):
        changes = [{a, b} for a, b in zip(old, new, strict=True) if a != b]
        if len(changes) == 1:
            kappa = "*kappa" * (changes[0] in ({"A", "G"}, {"C", "T"}))
            rates.append(f"rates[{i}][{j}] := t{kappa}{'*omega' * (code[old] != code[new])};")
    script = _HYPHY_M0.format(
        stops=",".join(sorted(set(map("".join, itertools.product("ACGT", repeat=3))) - set(code))),
        n=len(codons),
        rates="\n".join(rates),
        frequencies="".join(f"{{{frequency}}}" for frequency in frequencies),
        newick=_plain_tree(folder),
    )
    (folder / "m0.bf").write_text(script)
    command = [find_hyphy(), *HYPHY_SETTINGS, "m0.bf"]
    return _finish("HyPhy", command, folder, limit, "hyphy.txt", str.split)


def _plain_tree(folder):
    newick = re.sub(r" ?[#$]\d+", "", (folder / "gene.nwk").read_text())
    (folder / "plain.nwk").write_text(newick)
    return newick


BOTH_METHODS = (partial(codeml, 1), partial(codeml, 0))


def for_one_ratio(icode, frequencies):
    """Programs count gaps differently, so all get the same frequencies, in alphabetical order."""
    by_codon = zip(codon_model.translation(icode), frequencies, strict=True)
    given = [f"{frequency:.12f}" for _, frequency in sorted(by_codon)]
    return (partial(iqtree, icode, given), partial(hyphy, icode, given), *BOTH_METHODS)


def fastest(peers, folder, limit, n_fits):
    """Each is stopped at the time of the fastest before it. None if all fail."""
    finishes = []
    for peer in peers:
        finish = peer(folder, limit)
        if finish.was_stopped or len(finish.totals) == n_fits:
            finishes.append(finish)
            limit = limit if finish.was_stopped else min(limit, finish.seconds)
    return min(finishes, key=lambda finish: (finish.was_stopped, finish.seconds), default=None)
