"""What the summary, the JSON and the sites table say of awkward data."""

import csv
from pathlib import Path

import pytest
from control.study import (
    NAMES,
    SEQUENCES,
    TREE,
    fasta,
    fits,
    phylip,
    ratio_tests,
    run_study,
    simulate,
)
from running import pycodeml


def assert_reported(result, phrase):
    assert phrase in " ".join(result["warnings"])
    assert phrase in Path("mlc.summary.txt").read_text()


def sites():
    with open("mlc.sites.tsv", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


@pytest.mark.parametrize("keys", [{"NSsites": "0 1 2"}, {"model": 1}, {"runmode": -2}], ids=str)
def test_all_sequences_identical(keys):
    result = run_study(alignment=phylip(dict.fromkeys(NAMES, SEQUENCES["ant"])), **keys)
    assert_reported(result, "all sequences are identical")
    assert all(test["p_value"] > 0.99 for test in ratio_tests(result))


@pytest.mark.parametrize(
    ("sequences", "tree"),
    [
        (SEQUENCES, "((ant, bee) #2, (cod, doe), eel);"),
        (SEQUENCES | {"bee": SEQUENCES["ant"]}, "((ant, bee #1) #2, (cod, doe), eel);"),
        (SEQUENCES | {"bee": "-" * 180}, "((ant, bee #1), (cod #2, doe), eel);"),
    ],
    ids=["unused label", "no substitutions", "only gaps"],
)
def test_an_idle_omega_leaves_the_degrees_of_freedom(sequences, tree):
    result = run_study(alignment=phylip(sequences), tree=tree, models="M0 branch")
    null, alternative = fits(result)
    assert alternative["np"] - null["np"] == 2
    assert ratio_tests(result)[0]["distribution"] == "chi2(1)"
    assert_reported(result, "omegas[1] cannot be estimated")


@pytest.mark.parametrize("keys", [{}, {"runmode": -2}], ids=str)
def test_an_unrelated_sequence_is_saturated(keys):
    result = run_study(alignment=phylip(SEQUENCES | {"eel": simulate(seed=5)["eel"]}), **keys)
    assert_reported(result, "saturated")


def test_sites_keep_their_column_after_cleaning():
    gapped = {name: "---" * 2 + bases for name, bases in SEQUENCES.items()}
    for clean, first_column in ((0, "1"), (1, "3")):
        run_study(alignment=phylip(gapped), NSsites=1, cleandata=clean)
        rows = sites()
        assert (rows[0]["site"], rows[0]["column"], rows[-1]["column"]) == ("1", first_column, "62")


def test_names_stay_text():
    names = ("=1+1", '"bee', "cod\x1b[2J", "doe", "eel")
    tree = TREE
    for old, new in zip(NAMES, names, strict=True):
        tree = tree.replace(old, f"'{new}'")
    alignment = fasta(dict(zip(names, simulate(n_codons=12).values(), strict=True)))
    run_study(alignment=alignment, tree=tree, models="A_null", foreground="each")
    assert {"'=1+1", "'\"bee", "cod\\x1b[2J"} <= {row["foreground"] for row in sites()}
    assert len(sites()) == 7 * 12
    for text in (Path("mlc.summary.txt").read_text(), pycodeml(".", "check").stdout):
        assert "cod\\x1b[2J" in text and "\x1b" not in text
