from pathlib import Path

import genes
import numpy as np
import pytest
from running import pycodeml

from codeml_like.api import run_control, simulate_control
from codeml_like.control.reader import Control
from codeml_like.data.errors import InputError
from codeml_like.data.fitness_table import read_fitnesses
from codeml_like.data.genetic_code import AMINO_ACID_NAMES, AMINO_ACIDS

NEWICK = "((s1:0.3,s2:0.2)#1:0.3,(s3:0.2,s4:0.4):0.1,s5:0.3);"
SPECIFIED = {"seqfile": None, "CodonFreq": 0, "codons": 50, "kappa": 2, "omega": 0.3}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tree.nwk").write_text(NEWICK)
    Path("gene.fa").write_text(genes.simulate(np.random.default_rng(0), NEWICK, 120))


def control(**keys):
    keys = {"seqfile": "gene.fa", "treefile": "tree.nwk", "outfile": "out", "CodonFreq": 2} | keys
    lines = [f"{key} = {value}\n" for key, value in keys.items() if value is not None]
    Path("codeml.ctl").write_text("seqtype = 1\n" + "".join(lines))
    return Control("codeml.ctl")


def truth(number=1):
    return np.genfromtxt(f"out.sim{number}.truth.tsv", names=True, dtype=None, encoding="utf-8")


def test_specified_values_are_recovered_by_a_fit():
    parameters = "kappa 4, proportions 0.7 0.3, omegas 0.05 1.5, alpha 0.1, beta 0"
    keys = SPECIFIED | {"codons": 6000, "models": "M3wDT(2)"}
    simulate_control(control(**keys, parameters=parameters))
    assert np.mean(truth()["class"] == 1) == pytest.approx(0.7, abs=0.02)
    results = run_control(control(seqfile="out.sim1.phy", CodonFreq=0, models="M3wDT(2)")).results
    values = results.datasets[0].fits[0].values
    found = [values["kappa"], *values["omegas"], values["alpha"], values["branch_lengths"].sum()]
    assert found == pytest.approx([4, 0.05, 1.5, 0.1, 1.8], rel=0.2)


@pytest.mark.parametrize(
    "keys",
    [{}, {"models": "A"}, {"models": "CLM3"}, {"generator": "mutsel"}, {"generator": "site-omega"}],
    ids=str,
)
def test_fitted_generators_give_alignments_like_the_gene(keys):
    simulate_control(control(**keys, replicates=2, format="fasta"))
    first, second = (genes.read_alignment(Path(f"out.sim{n}.fasta").read_text()) for n in (1, 2))
    assert (first.names, first.n_sites, len(truth(2))) == (tuple(genes.names_of(5)), 120, 120)
    assert not np.array_equal(first.codons, second.codons)
    assert not Path("out").exists()


def test_the_seed_decides_everything_and_old_files_go(tmp_path):
    def run(*arguments, **keys):
        control(models="M2a", **keys)
        finished = pycodeml(tmp_path, "simulate", *arguments)
        assert (finished.returncode, finished.stderr) == (0, "")
        return Path("out.sim1.phy").read_text()

    first = run("--threads", "1", replicates=3)
    assert run("--threads", "2") == first
    assert sorted(path.name for path in Path().glob("out*")) == [
        "out.sim1.phy",
        "out.sim1.truth.tsv",
    ]
    assert run("--seed", "7") == run(seed=7) != first


def test_written_fitnesses_can_be_given_back():
    simulate_control(control(generator="mutsel", stringency="published"))
    drawn = truth()
    Path("out.sim1.truth.tsv").rename("table.tsv")
    simulate_control(control(fitnesses="table.tsv", stringency="published"))
    assert truth()["omega"] == pytest.approx(drawn["omega"], rel=1e-4)


def test_a_table_needs_no_alignment():
    rows = [[30 * (letter == best) for letter in AMINO_ACIDS] for best in "WMW"]
    np.savetxt("table.csv", rows, delimiter=",", header=",".join(AMINO_ACIDS), comments="")
    simulate_control(control(**SPECIFIED | {"codons": None, "fitnesses": "table.csv"}))
    assert Path("out.sim1.phy").read_text().split("\n")[:2] == ["5 9", "s1  TGGATGTGG"]


@pytest.mark.parametrize("seed", range(30))
def test_a_table_is_read_however_it_is_saved(seed):
    random = np.random.default_rng(seed)
    table, order = random.normal(size=(4, 20)).round(3), random.permutation(20)
    separator = random.choice(["\t", ",", ";", " ", ", "])
    spelling = [AMINO_ACIDS, AMINO_ACIDS.lower(), AMINO_ACID_NAMES][random.integers(3)]
    quote = random.choice(["", '"'])
    lines = [separator.join(f"{quote}{x}{quote}" for x in ["site", *np.array([*spelling])[order]])]
    for site, row in enumerate(table[:, order]):
        line = separator.join(map(str, [site, *row]))
        lines.append(line.replace(".", ",") if separator == ";" else line)
    title = random.choice(["", "Fitnesses of a gene\n\n", "# a remark\n"])
    assert np.array_equal(read_fitnesses(title + "\n".join(lines) + "\n\n", "t"), table)


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("", "no column for A"),
        (" ".join(AMINO_ACIDS[1:]), "no column for A"),
        (" ".join(AMINO_ACIDS + "A"), "A must head exactly one"),
        (" ".join(AMINO_ACIDS), "no row"),
        (" ".join(AMINO_ACIDS) + "\n1 2", "line 2: there are 2 cells"),
        (" ".join(AMINO_ACIDS) + "\n" + "1 " * 19 + "NA", "line 2: 'NA' is not a fitness"),
    ],
)
def test_a_faulty_table_is_refused(text, phrase):
    with pytest.raises(InputError, match=phrase):
        read_fitnesses(text, "table.tsv")


@pytest.mark.parametrize(
    ("keys", "phrase"),
    [
        ({"models": "M0 M1a"}, "the one model"),
        ({"runmode": -2}, "one tree"),
        ({"generator": "mutsel", "models": "M0wDT"}, "only single changes"),
        (SPECIFIED | {"fix_kappa": 1, "parameters": "kappa=3"}, "than it is fixed at"),
        ({"format": "nexus"}, "phylip, fasta"),
        ({"replicates": 10**7}, "between 1 and"),
        (SPECIFIED | {"codons": None}, "codons is not set"),
        (SPECIFIED | {"CodonFreq": 2}, "without a seqfile"),
        (SPECIFIED | {"generator": "mutsel"}, "seqfile is not set"),
        (SPECIFIED | {"models": "M1a"}, "write proportions and then 2 numbers"),
        (SPECIFIED | {"parameters": "omega 0,5"}, "decimal points"),
        (SPECIFIED | {"parameters": "omega2 3"}, "'omega2' is out of place"),
        (SPECIFIED | {"parameters": "omega -1"}, "omega that are in range"),
        (SPECIFIED | {"models": "M7", "parameters": "p 0, q 1"}, "p that are in range"),
        (SPECIFIED | {"models": "M1a", "parameters": "proportions 0.5 0.6, omega0 0"}, "up to 1"),
    ],
)
def test_mistakes_are_named_and_leave_no_old_alignment(keys, phrase):
    Path("out.sim1.phy").write_text("old")
    with pytest.raises(InputError, match=phrase):
        simulate_control(control(**keys))
    assert not Path("out.sim1.phy").exists()


def test_an_input_is_never_cleared():
    Path("gene.fa").rename("out.sim1.fasta")
    with pytest.raises(InputError, match="is an input"):
        simulate_control(control(seqfile="out.sim1.fasta"))
    assert Path("out.sim1.fasta").exists()
