"""What each key selects, and what is refused."""

from pathlib import Path

import pytest
from control.study import (
    LABELLED,
    SEQUENCES,
    TREE,
    fits,
    phylip,
    ratio_tests,
    read_job,
    refused,
    run_study,
    simulate,
    write_study,
)

from codeml_like.control.reader import Control


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("seqtype", 4),
        *[("runmode", number) for number in (-1, 6, "-3 1 2")],
        *[("NSsites", number) for number in (14, "0 1 15")],
        *[("models", name) for name in ("C", "Dual(1x3)", "Dual(20x20)", "M3(2x2)", "M1a+G")],
        *[("models", name) for name in ("Proportional+G+I", "Dual(2x2)+G+I", "M3(1)", "M3(101)")],
        *[("CodonFreq", "F61"), ("aaDist", 11), ("NShmm", 1), ("clock", 3), ("clock", 5)],
        *[
            ("model", 5),
            ("analysis", "misfits"),
            ("compression", "zip"),
            ("threads", 0),
            ("seed", -1),
        ],
    ],
)
def test_unsupported_options_are_refused_by_name(key, value):
    setting = f"{key} is not set" if value is None else f"{key} = {value}:"
    assert setting in refused(**{key: value})


@pytest.mark.parametrize(
    ("keys", "phrase"),
    [
        ({"model": 2, "NSsites": 7}, "7 is not supported with model = 2"),
        ({"NSsites": 1, "fix_alpha": 0}, "gamma rates go with M0 alone"),
        ({"alpha": 0.5, "rho": 0.3}, "rho = 0.3"),
        ({"models": "M0 + G", "rho": 0.3}, "rho = 0.3"),
        ({"seqtype": 3, "models": "Poisson+G", "rho": 0.3}, "rho = 0.3"),
        ({"seqtype": 0, "NShmm": 1}, "NShmm = 1"),
        ({"seqtype": 0, "models": "HKY HKY+G4 HKY+G8"}, "would be called HKY+G."),
        ({"seqtype": 3, "models": "Poisson+G Poisson+G8"}, "would be called Poisson+G."),
        ({"alpha": 0.5, "runmode": -2}, "alpha = 0.5"),
        ({"models": "RELAX", "clock": 1}, "no clock"),
        ({"model": 1, "NSsites": 2}, "2 is not supported with model = 1"),
        ({"model": 2, "NSsites": "0 2"}, "a list needs model = 0"),
        ({"NSsites": 2}, "model is not set"),
        ({"NSsites": 7, "ncatG": 10**6}, "ncatG = 1000000"),
        ({"NSsites": "0 " * 101}, "limit of 100 models"),
        ({"NSsites": "7 8", "fix_omega": 1}, "fix_omega = 1"),
        ({"models": "M8a", "fix_omega": 1, "omega": 2}, "fix_omega = 1"),
        ({"hkyREV": 1, "fix_kappa": 1}, "fix_kappa = 1"),
        ({"runmode": -2, "NSsites": 2}, "pairwise"),
        ({"fix_blength": 2}, "gene.nwk has no branch lengths"),
        ({"ndata": 2}, "found only 1 data set"),
        ({"foreground": "each"}, "no model of this run has a foreground"),
        ({"models": "A", "foreground": "stem(ant, bees)"}, "Is 'bees' the same as 'bee'?"),
        ({"models": "A", "foreground": "ant"}, "stem(...) or clade(...)"),
        ({"models": "A", "foreground": ""}, "missing"),
        ({"models": "M0 M1a", "tests": "M0:M2a"}, "M2a is not among the models"),
        ({"models": "M7 M8", "tests": "M8:M7"}, "M8 is not a special case of M7"),
        ({"models": "M7 M8", "tests": "M7 M8"}, "null:alternative"),
        ({"seqfile": None}, "seqfile is not set"),
        ({"outfile": None}, "outfile is not set"),
        ({"treefile": None}, "gene.phy holds no tree"),
        ({"treefile": "absent.nwk"}, "absent.nwk: no such file"),
    ],
)
def test_conflicts_are_explained(keys, phrase):
    assert phrase in refused(tree=LABELLED, **keys)


def test_too_many_clades_are_refused():
    assert "limit of 100" in refused(tree=LABELLED.replace("#1", "#101"), models="CmC")


def test_site_models_refuse_partitions():
    alignment = phylip(SEQUENCES).replace("180\n", "180 G\nG 2 20 40\n")
    assert "Mgene" in refused(alignment=alignment, Mgene=4, NSsites=1)


def test_keys_that_do_not_apply_change_nothing():
    idle = {"aaRatefile": "dat/absent.dat", "ncatG": 1, "Malpha": 1, "rho": 0.2}
    idle |= {
        "fix_rho": 0,
        "alpha": "0.",
        "ndata": 0,
        "TipDate": "1 100",
        "noisy": 9,
        "replicates": 5,
    }
    starts = {"kappa": 9, "omega": 7, "method": 1, "Small_Diff": ".5e-6", "fix_blength": -1}
    assert run_study(**idle, **starts) == run_study()


@pytest.mark.parametrize(
    ("keys", "warned"),
    [
        ({"runmode": 4, "fix_blength": 2}, ["fix_blength"]),
        ({"runmode": 4, "fix_blength": 3, "seqtype": 0}, ["fix_blength"]),
        ({"runmode": 4, "fix_blength": 1}, []),
        ({"models": "M0 M7", "ncatG": 6}, ["ncatG"]),
        ({"models": "M0 M7", "ncatG": 10}, []),
        ({"models": "M0+G M7", "ncatG": 6}, []),
        ({"Mgene": 4}, ["Mgene"]),
        ({"parameters": "kappa 2, omega 1"}, ["parameters"]),
    ],
    ids=str,
)
def test_a_key_that_could_mislead_gets_a_warning(keys, warned):
    write_study(**keys)
    control = Control("codeml.ctl")
    job = control.site_job() if control.has_site_job else control.job()
    assert [warning.split(": ")[1].split()[0] for warning in job.warnings] == warned


def test_spaces_around_a_suffix_lose_no_file():
    write_study(seqtype=0, models="HKY + G")
    assert {"rates", "in.basemlg"} <= set(Control("codeml.ctl").output.side_files)


@pytest.mark.parametrize("rows", [("ATG---", "---ATG", "ATGATG"), ("ATG", "ATG", "---")])
def test_pairs_are_not_told_to_keep_incomplete_columns(rows):
    alignment = phylip(dict(zip(SEQUENCES, rows, strict=False)))
    assert "set cleandata = 0" in refused(alignment=alignment, cleandata=1).lower()
    message = refused(alignment=alignment, runmode=-2)
    assert "leaves no sites" in message and "cleandata" not in message


def test_pairs_need_none_of_the_tree_keys():
    Path("in.codeml").write_text("left from another run")
    idle = {"treefile": "absent.nwk", "model": 2, "clock": 1, "RateAncestor": 1, "fix_blength": 2}
    assert run_study(runmode=-2, **idle) == run_study(runmode=-2, treefile=None)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"NSsites": 7}, [("M7", 4)]),
        ({"NSsites": 8, "ncatG": 6}, [("M8", 6)]),
        ({"NSsites": "3,7 22", "ncatG": 6}, [("M3", 3), ("M7", 10), ("M2a_rel", None)]),
        ({"model": 3, "NSsites": 3}, [("CmD", None)]),
        (
            {"models": "m3 ( 2 ), cmc M3(2) FREE-RATIO"},
            [("M3", 2), ("CmC", None), ("free-ratio", None)],
        ),
    ],
)
def test_models_and_their_classes(keys, expected):
    job = read_job(tree=LABELLED, **keys)
    assert [(choice.family, choice.n_classes) for choice in job.models] == expected


def test_codon_frequencies():
    assert read_job(CodonFreq="f3x4mg").matrix == read_job(CodonFreq=5).matrix
    job = read_job(CodonFreq=None, estFreq=1)
    assert job.matrix.frequencies == "Fequal"
    assert "CodonFreq is not set" in job.warnings[0]


@pytest.mark.parametrize(
    ("tests", "expected"),
    [(None, {("M1a", "M2a")}), ("none", set()), ("m0 : m2a, M0:M2a", {("M0", "M2a")})],
)
def test_choosing_tests(tests, expected):
    found = ratio_tests(run_study(models="M0 M1a M2a", tests=tests))
    pairs = {(test["null"], test["alternative"]) for test in found}
    assert pairs >= expected if tests is None else pairs == expected


@pytest.mark.parametrize(
    ("foreground", "tree", "branches"),
    [
        ("stem(ant, bee)", LABELLED, "stem(ant, bee)"),
        ("clade(doe, cod)", "((ant, bee), (cod, doe) $1, eel);", "stem(cod, doe), cod, doe"),
    ],
)
def test_foreground_equals_labels_by_hand(foreground, tree, branches):
    by_hand = run_study(tree=tree, model=2)
    named = run_study(tree=TREE.replace("eel", "eel #1"), model=2, foreground=foreground)
    assert fits(named) == fits(by_hand)
    assert "replaces the labels" in named["warnings"][0]
    assert f"Foreground #1: {branches}\n" in Path("mlc.summary.txt").read_text()


@pytest.mark.parametrize("tree", [TREE, "((ant, bee), ((cod, doe), eel));"])
def test_each_branch_is_tested_once_with_a_correction(tree):
    result = run_study(tree=tree, models="M0 branch", foreground="each")
    tests = {test["foreground"]: test for test in ratio_tests(result)}
    assert len(tests) == len(fits(result)) - 1 == 7
    best = min(tests.values(), key=lambda test: test["p_value"])
    assert best["p_value_holm"] == pytest.approx(min(1, 7 * best["p_value"]))
    for name in ("cod", "stem(cod, doe)"):
        spec = name if "(" in name else f"stem({name})"
        (alone,) = ratio_tests(run_study(tree=tree, models="M0 branch", foreground=spec))
        assert tests[name]["statistic"] == pytest.approx(alone["statistic"], abs=1e-3)


def test_several_trees():
    trees = [LABELLED, "((ant, cod), (bee, doe), eel #1);"]
    alone = [fits(run_study(tree=tree, model=2))[0]["lnL"] for tree in trees]
    result = run_study(tree="5 2\n" + "\n".join(trees), model=2)
    assert [fit["lnL"] for fit in fits(result)] == pytest.approx(alone, abs=1e-5)
    assert "Foreground #1 of tree 2: eel\n" in Path("mlc.summary.txt").read_text()


def test_several_data_sets():
    texts = [phylip(SEQUENCES), phylip(simulate(seed=2, n_codons=40))]
    alone = [run_study(alignment=text)["datasets"][0] for text in texts]
    assert run_study(alignment="\n".join(texts), ndata=2)["datasets"] == alone


def test_a_tree_inside_the_alignment():
    rows = phylip(SEQUENCES).partition("\n")[2]
    nexus = (
        f"#NEXUS\nbegin data; dimensions ntax=5 nchar=180; matrix\n{rows};\nend;\n"
        f"begin trees; tree one = {TREE} end;"
    )
    assert run_study(alignment=nexus, tree="", treefile=None) == run_study()


def test_given_values():
    (best,) = fits(run_study())
    Path("in.codeml").write_text("-1\n" + "0.2 " * 7 + "\n3 0.5 // kappa, omega\n")
    result = run_study()
    assert (fits(result)[0]["parameters"]["omega"], fits(result)[0]["starts"]) == (0.5, 0)
    assert "nothing is fitted" in result["warnings"][0]

    Path("in.codeml").write_text("0.2 " * 7 + "3 0.5")
    result = run_study()
    assert fits(result)[0]["lnL"] == pytest.approx(best["lnL"], abs=1e-4)
    assert "adds a start" in result["warnings"][0]


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("-1 0.2 0.3", "only 2 values"),
        ("Start values\n0.2 0.3", "line 1: 'Start' is not a number"),
        ("0.2\n0,3", "line 2: '0,3' is not a number"),
    ],
)
def test_faulty_given_values(text, phrase):
    Path("in.codeml").write_text(text)
    message = refused()
    assert message.startswith("in.codeml") and phrase in message
