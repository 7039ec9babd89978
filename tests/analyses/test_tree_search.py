"""Tree searches against ordinary fits of every tree that they could have chosen."""

import re
from functools import cache

import adequacy_data
import genes
import numpy as np
import pytest
from paml import BASEML, assert_same, needs_baseml, run_paml

from codeml_like.analyses import tree_moves
from codeml_like.analyses.codon_partitions import fit_partitions
from codeml_like.analyses.job import Dataset, GivenValues, Job
from codeml_like.analyses.results import Setting
from codeml_like.analyses.site_fits import fit_models
from codeml_like.analyses.site_job import SiteJob
from codeml_like.analyses.tree_fits import TreeFits
from codeml_like.analyses.tree_moves import resolved
from codeml_like.analyses.tree_search import check_search, search_codon_tree, search_site_tree
from codeml_like.analyses.vectors import VectorReader
from codeml_like.data.errors import InputError
from codeml_like.data.rearrangements import (
    clades,
    interchanged,
    interchanges,
    joined,
    joins,
    star_tree,
    with_next_tip,
)
from codeml_like.engine.workspace import Workspace
from codeml_like.models.catalogue import choose_model
from codeml_like.models.nucleotide import choose_nucleotide_model
from codeml_like.reports.paml_search import search_block, search_rst
from codeml_like.reports.text import topology

FIVE = "((s1:0.2,s4:0.3):0.08,s2:0.1,(s3:0.2,s5:0.4):0.1);"
WRONG = "((s1,s3),s2,(s4,s5));"


def splits(tree):
    everyone = (1 << tree.n_tips) - 1
    return frozenset(min(clade, everyone ^ clade) for clade in clades(tree))


def all_trees(n_tips):
    trees = [star_tree("", 3)]
    while trees[0].n_tips < n_tips:
        trees = [with_next_tip(tree, b) for tree in trees for b in range(tree.n_branches)]
    return trees


def first_trees(kind, newick=WRONG):
    return {1: (star_tree("", 5),), 5: (adequacy_data.tree_of(newick),)}.get(kind, ())


@cache
def codons():
    text = genes.simulate(np.random.default_rng(3), FIVE, 150, (0.7, 0.3), ((0.05,), (1.5,)))
    return genes.read_alignment(text)


def codon_search(kind, name="M0", alignment=None, **options):
    dataset = Dataset(alignment or codons(), first_trees(kind))
    job = Job((dataset,), (choose_model(name),), search=kind, **options)
    return job, search_codon_tree(job, dataset, Workspace())


def codon_fit(job, tree):
    fitter = TreeFits(job, job.datasets[0].alignment, tree, Workspace())
    return fitter.run(with_posteriors=False)[0][0]


@cache
def best_codon_fit():
    job = Job((Dataset(codons(), ()),), (choose_model("M0"),))
    return max((codon_fit(job, tree) for tree in all_trees(5)), key=lambda fit: fit.log_likelihood)


def bases(seed, newick, n_sites):
    return adequacy_data.fasta(adequacy_data.simulate(np.random.default_rng(seed), newick, n_sites))


def site_search(data, name, kind, trees=(), given=None):
    job = SiteJob((), (choose_nucleotide_model(name, 4),), given=given)
    return search_site_tree(job, data, trees, kind)


def height(data, tree, name):
    return adequacy_data.fit(data, tree._replace(lengths=None), name).log_likelihood


def test_adding_tips_makes_every_tree_once():
    assert len({splits(tree) for tree in all_trees(6)}) == len(all_trees(6)) == 105


@pytest.mark.parametrize("newick", ["(s1,s2,s3,(s4,s5));", "(s1,s2,(s3,s4,s5));"])
def test_four_neighbours_are_joined_in_three_ways(newick):
    tree = adequacy_data.tree_of(newick)
    found = [splits(joined(tree, pair)) for pair in joins(tree)]
    assert len(found) == 3
    assert set(found) == {splits(own) for own in all_trees(5) if splits(own) > splits(tree)}


def test_new_branches_keep_the_distances_to_other_tips():
    tree = adequacy_data.tree_of("(s1:1,s2:2,s3:4,s4:8);")
    assert joined(tree, (1, 3), 0.25).lengths.tolist() == [1, 0.5, 1.5, 7.5, 4]
    grown = with_next_tip(tree, 2)
    assert (topology(grown), grown.lengths.tolist()) == ("(1, 2, (3, 5), 4);", [1, 2, 2, 2, 0, 8])


@pytest.mark.parametrize("kind", range(1, 6))
def test_codon_searches_find_the_best_of_all_trees(kind):
    search, best = codon_search(kind)[1], best_codon_fit()
    assert splits(search.tree) == splits(best.setting.tree)
    assert search.best.log_likelihood == pytest.approx(best.log_likelihood, abs=1e-5)
    assert search.best.parameters == pytest.approx(best.vector[7:], rel=1e-3)


@pytest.mark.parametrize(("kind", "name"), [(3, "M2a"), (1, "M0+G"), (4, "M3(2)")])
def test_a_mixture_ends_at_its_ordinary_fit(kind, name):
    job, search = codon_search(kind, name)
    fit = codon_fit(job, search.tree)
    assert splits(search.tree) == splits(adequacy_data.tree_of(FIVE))
    assert search.best.log_likelihood == pytest.approx(fit.log_likelihood, abs=1e-4)


def test_codon_partitions():
    alignment = codons()._replace(partitions=np.arange(150) // 75)
    job, search = codon_search(3, alignment=alignment, own_frequencies=True, own_parameters=True)
    fit = fit_partitions(job, alignment, Setting(search.tree, 1), Workspace(), None, genes.ignore)
    assert search.best.log_likelihood == pytest.approx(fit.log_likelihood, abs=1e-5)


@pytest.mark.parametrize(("name", "numbers"), [("M0", (4, 0.7)), ("M1a", (4, 0.6, 0.2))])
def test_given_parameters_are_held(name, numbers):
    job, search = codon_search(3, name, given=GivenValues("in.codeml", numbers, False))
    assert search.best.parameters == pytest.approx(numbers)
    fit = codon_fit(job._replace(given=search.given), search.tree)
    assert fit.log_likelihood == pytest.approx(search.best.log_likelihood, abs=1e-6)
    longer = search.given._replace(numbers=(*(1.01 * search.tree.lengths), *numbers))
    assert codon_fit(job._replace(given=longer), search.tree).log_likelihood < fit.log_likelihood


@pytest.mark.parametrize(("name", "numbers"), [("JC", ()), ("HKY+G", (9, 0.4))])
def test_given_parameters_of_nucleotides_are_held(name, numbers):
    data = adequacy_data.site_data(bases(0, FIVE, 200))
    search = site_search(data, name, 4, given=GivenValues("in.baseml", numbers, False))
    assert search.best.parameters == pytest.approx(numbers)
    models = [choose_nucleotide_model(name, 4)]
    (fit,) = fit_models(data, Setting(search.tree, 1), models, VectorReader(search.given))
    assert fit.log_likelihood == pytest.approx(search.best.log_likelihood, abs=1e-6)


@pytest.mark.parametrize(("seed", "name"), [(2, "GTR"), (3, "K80+I+G")])
def test_no_tree_that_was_given_up_is_better(seed, name):
    newick = genes.random_newick(np.random.default_rng(seed), 7, 0.1, mark="")
    data = adequacy_data.site_data(bases(seed, newick, 100))
    *_, before, added = site_search(data, name, 3).stages
    placements = [with_next_tip(before.best.tree, branch) for branch in range(9)]
    top = max(height(data, tree, name) for tree in placements)
    assert added.best.log_likelihood > top - 1e-3

    best = site_search(data, name, 5, [resolved(star_tree("", 7))]).best
    neighbours = [interchanged(best.tree, move) for move in interchanges(best.tree)]
    assert best.log_likelihood == pytest.approx(height(data, best.tree, name), abs=1e-3)
    assert best.log_likelihood > max(height(data, tree, name) for tree in neighbours) - 1e-3


def test_two_interchanges_leave_a_tree_that_no_single_one_improves(monkeypatch):
    newick = genes.random_newick(np.random.default_rng(10), 6, 0.15, mark="")
    data = adequacy_data.site_data(bases(10, newick, 60))
    ladder = [adequacy_data.tree_of("(s1,s2,(s3,(s4,(s5,s6))));")]
    top = max(height(data, tree, "JC") for tree in all_trees(6))
    assert site_search(data, "JC", 5, ladder).best.log_likelihood == pytest.approx(top, abs=1e-4)
    monkeypatch.setattr(tree_moves, "_DETOUR", -1)
    assert site_search(data, "JC", 5, ladder).best.log_likelihood < top - 1


def test_addition_ends_with_interchanges_after_a_tie():
    random = np.random.default_rng(16)
    newick, _ = (genes.random_newick(random, 9, 0.15, mark="") for _ in range(2))
    data = adequacy_data.site_data(adequacy_data.fasta(adequacy_data.simulate(random, newick, 80)))
    *_, before, last = site_search(data, "HKY", 3).stages
    placements = [with_next_tip(before.best.tree, branch) for branch in range(13)]
    assert last.best.log_likelihood > max(height(data, tree, "HKY") for tree in placements) + 1


def test_the_starting_tree_may_be_rooted_labelled_and_unresolved():
    data = adequacy_data.site_data(bases(0, FIVE, 500))
    search = site_search(data, "HKY", 5, first_trees(5, "(s1 #1,(s2,s3,s4,s5));"))
    assert splits(search.tree) == splits(adequacy_data.tree_of(FIVE))
    assert not search.tree.labels.any()


@pytest.mark.parametrize("kind", [2, 3, 4])
@pytest.mark.parametrize("n_taxa", [3, 6])
def test_identical_sequences(kind, n_taxa):
    data = adequacy_data.site_data("".join(f">s{n}\nACGTAC\n" for n in range(n_taxa)))
    search = site_search(data, "JC", kind)
    assert search.tree.n_branches == 2 * n_taxa - 3
    assert search.best.log_likelihood == pytest.approx(6 * np.log(0.25), abs=1e-4)
    assert f"s{n_taxa - 1}: 0.000000" in "".join(search_block(data.alignment, search))


@pytest.mark.parametrize(
    ("kind", "n_taxa", "words"),
    [(3, 2, "at least 3"), (2, 51, "Use runmode = 4"), (3, 151, "limit of 150"), (5, 301, "Find")],
)
def test_limits(kind, n_taxa, words):
    check_search(kind, n_taxa + (1 if n_taxa < 3 else -1))
    with pytest.raises(InputError, match=words):
        check_search(kind, n_taxa)


@needs_baseml
@pytest.mark.parametrize(("kind", "heading"), [(2, "stage 0"), (3, "Heuristic")])
def test_layout_and_numbers_are_pamls(kind, heading, tmp_path):
    text = bases(1, "((s1:.1,s4:.1):.1,(s2:.1,s6:.2):.1,(s3:.1,s5:.1):.1);", 400)
    (tmp_path / "bases.fasta").write_text(text)
    (tmp_path / "tree.nwk").touch()
    (tmp_path / "baseml.ctl").write_text(
        "seqfile = bases.fasta\ntreefile = tree.nwk\noutfile = mlb\nmodel = 4\nkappa = 2\n"
        f"fix_alpha = 1\nalpha = 0\nrunmode = {kind}\n"
    )
    run_paml(BASEML, tmp_path)
    data = adequacy_data.site_data(text)
    search = site_search(data, "HKY", kind)

    def comparable(text, heading):
        """Without lengths above the root, counts of steps, and branches of length 0."""
        text = re.sub(r": [\d.]+;", ";", text[text.index(heading) :])
        return re.sub(r"\d+ X|\d+(?=\n\nstage 1)|[-+]0\.0[01]\d{4}$", "", text, flags=re.M).rstrip()

    ours, theirs = "".join(search_block(data.alignment, search)), (tmp_path / "mlb").read_text()
    assert_same(comparable(ours, heading), comparable(theirs, heading), True, "mlb")
    if kind == 2:
        ours, theirs = "".join(search_rst(search)), (tmp_path / "rst").read_text()
        theirs = theirs.removesuffix(" 0\n")
        assert_same(comparable(ours, heading), comparable(theirs, heading), True, "rst")
