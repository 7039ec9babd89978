"""Ancestral states against enumeration, on awkward trees and for every kind of process."""

import genes
import numpy as np
import pytest
from reference import ancestral_states

from codeml_like.analyses.ancestors import codon_ancestors, reconstruct, site_ancestors
from codeml_like.analyses.gene import Objective
from codeml_like.analyses.site_job import SiteOptions
from codeml_like.analyses.site_objective import SiteData, SiteObjective
from codeml_like.data.alignment_reader import read_alignments
from codeml_like.data.sites import to_sites
from codeml_like.engine import marginals
from codeml_like.engine.parameters import LENGTHS
from codeml_like.engine.patterns import find_patterns
from codeml_like.engine.process import Classes, Process
from codeml_like.engine.workspace import Workspace
from codeml_like.models.catalogue import choose_model
from codeml_like.models.chains import ChainModel, all_changes
from codeml_like.reports.byte_tables import decimals, in_groups, spelt

TREES = {
    "pair": "(s1,s2);",
    "rooted": "((s1,s2),(s3,(s4,s5)));",
    "ladder": "((((s1,s2),s3),s4),s5,s6);",
    "polytomies": "(s1,(s2,s3,(s4,s5),s6,s7,s8),(s9,s10),s11,(s12,s13));",
}
KINDS = ("single", "blend", "discrete", "hidden", "groups")
COMPATIBLE = np.vstack([np.eye(3), [[1, 1, 1], [1, 0, 1]]]).astype(bool)


def tree_of(newick):
    return genes.read_tree(newick, genes.names_of(newick.count(",") + 1))


def random_classes(random, tree, n_classes=1, copies=1):
    """Irreversible, away from equilibrium, and with the first branch of length 0."""
    n_states, shape = 3 * copies, (n_classes, tree.n_branches)
    space = all_changes(n_states)._replace(shown=np.arange(n_states) % 3)
    times = random.exponential(0.4, shape) * (np.arange(tree.n_branches) > 0)
    return Classes(
        space,
        random.integers(2, size=shape),
        np.arange(times.size).reshape(shape),
        random.uniform(0.1, 1, (3, len(space.sources))),
        times.ravel(),
        random.dirichlet([3] * n_states, n_classes),
    )


def random_case(name, kind):
    random, tree = np.random.default_rng(5), tree_of(TREES[name])
    groups = [random_classes(random, tree, copies=1 + (kind in ("hidden", "groups")))]
    if kind == "blend":
        groups[0] = groups[0]._replace(blend=np.array([0.3, 0.7]))
    if kind == "discrete":
        groups[0] = groups[0]._replace(rates=random.dirichlet([1] * 3, (2, 3)), is_discrete=True)
    if kind == "groups":
        invariant = random_classes(random, tree)
        groups += [random_classes(random, tree, 2), invariant._replace(times=0 * invariant.times)]
    codes = random.integers(len(COMPATIBLE), size=(tree.n_tips, 25)).astype(np.uint16)
    codes[:, :2] = 0, 3
    weights = np.array([0.5, 0.3, 0, 0.2]) if kind == "groups" else np.ones(1)
    return find_patterns(codes, COMPATIBLE), tree, Process(weights, tuple(groups), False)


def reconstructed(patterns, tree, process):
    return reconstruct([(patterns, process)], patterns.of_site, tree, Workspace(), True)[0]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", TREES)
def test_marginal_states_match_enumeration(name, kind, monkeypatch):
    monkeypatch.setattr(marginals, "_MOST_PATTERNS", 7)
    case = random_case(name, kind)
    found, (states, classes) = reconstructed(*case), ancestral_states.posteriors(*case)
    assert found.distributions == pytest.approx(states, abs=1e-7)
    assert found.class_posteriors == pytest.approx(classes, abs=1e-12)
    assert (found.marginal.states == states.argmax(axis=1)).all()
    best = states.max(axis=1)[:, case[0].of_site]
    assert found.site_accuracy == pytest.approx(best.mean(axis=1))
    assert found.sequence_accuracy == pytest.approx(best.prod(axis=1), abs=0, rel=1e-9)
    assert (found.joint is None) == (name == "pair" or kind in ("hidden", "groups"))


@pytest.mark.parametrize("kind", KINDS[:3])
@pytest.mark.parametrize("name", list(TREES)[1:])
def test_joint_states_match_enumeration(name, kind):
    case = random_case(name, kind)
    joint, ((states, chances),) = reconstructed(*case).joint, ancestral_states.assignments(*case)
    for pattern, own in enumerate((chances / chances.sum(axis=0)).T):
        rows = slice(*joint.starts[pattern : pattern + 2])
        listed = np.ravel_multi_index(joint.states[rows].T, (3,) * states.shape[1])
        probabilities = joint.probabilities[rows]
        assert probabilities == pytest.approx(own[listed], rel=1e-9)
        assert len(set(listed)) == len(listed) and (np.diff(probabilities) <= 0).all()
        assert probabilities[:4] == pytest.approx(np.sort(own)[::-1][: min(4, len(listed))])
        assert len(listed) >= min(4, np.count_nonzero(own > 1e-15))
        assert probabilities.min() > 0 and (probabilities[5:-1] >= 0.001).all()


@pytest.mark.parametrize("kind", ["single", "blend", "groups"])
def test_length_scores_match_differences(kind):
    patterns, tree, process = random_case("polytomies", kind)
    passes = marginals.Marginals(patterns, tree, process, Workspace())
    scores = passes.length_scores(passes.ascend(passes.blocks[0])[1])

    def by_pattern(branch, factor):
        factors = np.where(np.arange(tree.n_branches) == branch, factor, 1)
        groups = [g._replace(times=g.times * np.resize(factors, len(g.times))) for g in process[1]]
        by_class = ancestral_states.assignments(patterns, tree, process._replace(groups=groups))
        return np.log(sum(chances.sum(axis=0) for _, chances in by_class))

    for branch in (1, 2, 4, 5, 12):
        expected = (by_pattern(branch, 1 + 1e-5) - by_pattern(branch, 1 - 1e-5)) / 2e-5
        assert scores[branch] == pytest.approx(expected, abs=1e-8)


def test_length_scores_keep_no_second_matrix_for_each_branch(monkeypatch):
    monkeypatch.delattr(marginals, "transition_slopes")
    passes = marginals.Marginals(*random_case("ladder", "groups"), Workspace())
    assert passes.length_scores(passes.ascend(passes.blocks[0])[1]).any()


@pytest.mark.parametrize("is_star", [True, False])
def test_thousands_of_taxa_do_not_underflow(is_star):
    names = genes.names_of(3001)
    ladder = "(" * 3000 + "s1," + "),".join(names[1:]) + ");"
    tree = tree_of(f"({','.join(names)});" if is_star else ladder)
    branches = np.zeros((1, tree.n_branches), int)
    rates, times = np.ones((1, 6)), np.array([0.01])
    classes = Classes(all_changes(3), branches, branches, rates, times, np.full(3, 1 / 3))
    codes = np.column_stack([np.arange(3001) >= 1500, np.arange(3001) % 3]).astype(np.uint16)
    found = reconstructed(find_patterns(codes, COMPATIBLE), tree, Process(np.ones(1), (classes,)))
    assert found.distributions.sum(axis=1) == pytest.approx(1, abs=1e-6)
    best = found.marginal.states[:, found.of_site[0]]
    if is_star:
        # One tip tips the balance.
        odds = (1 + 2 * np.exp(-0.03)) / (1 - np.exp(-0.03))
        assert found.distributions[0, 1, found.of_site[0]] == pytest.approx(odds / (1 + odds))
    else:
        assert best[:1400].all() and not best[1600:].any()
        assert found.joint.probabilities[found.joint.starts[found.of_site[0]]] > 0.3


def nucleotide_ancestors(rows, clean=False):
    text = "".join(f">s{number}\n{row}\n" for number, row in enumerate(rows, 1))
    alignment = to_sites(read_alignments(text, "a.fa", genes.ignore)[0], clean, genes.ignore)
    data, tree = SiteData(alignment, SiteOptions(), Workspace()), tree_of("((s1,s2),s3,s4);")
    return site_ancestors(
        SiteObjective(data, tree, ChainModel("JC")), {LENGTHS: np.full(5, 0.1)}, 0
    )


def test_only_a_state_that_a_tip_excludes_is_a_change():
    found = nucleotide_ancestors(["-RYGCTAAA", "AAAGCCAAA", "AAAGCCAAA", "AAAGCCAGA"])
    assert list(zip(*found.changes, strict=True)) == [(1, 2), (1, 5), (4, 7)]
    counted = found.coding.changes
    assert counted.by_site.tolist() == [[0, 0], [1, 0], [0, 1]]
    assert counted.by_branch[[1, 4]].tolist() == [[1, 0], [0, 1]]
    assert counted.is_excess[1:].tolist() == [False, True]
    assert counted.p_values[1] == pytest.approx(1 / 3) and np.isnan(counted.p_values[0])


def test_cleaning_does_not_shift_the_frame_and_a_stop_is_never_an_amino_acid():
    coding = nucleotide_ancestors(["A-ATGGTAA", *["AAATGGTAA"] * 3], clean=True).coding
    assert coding.triplets.tolist() == [[2, 3, 4], [5, 6, 7]]
    assert coding.amino_acids.states[:, 0].tolist() == [17, 17]
    assert np.isfinite(coding.amino_acids.probabilities).all() and not coding.changes.by_site.any()


@pytest.mark.parametrize("name", ["M0", "M2a", "RaMoSS", "RELAX"])
def test_codon_models_match_enumeration(name):
    random, newick = np.random.default_rng(2), "((s1:0.5,s2:0.5)#1:0.3,s3:0.6,s4:0.4);"
    alignment = genes.read_alignment(genes.simulate(random, newick, 12, omegas=((2,),)))
    tree = tree_of(newick)
    objective = Objective(genes.make_gene(alignment, tree), choose_model(name).on(tree))
    values = genes.random_values(random, objective.space, {LENGTHS: tree.lengths})
    found = codon_ancestors(objective, values, alignment, in_full=True)
    case = (objective.gene.patterns, tree, objective.process(values))
    states = ancestral_states.posteriors(*case)[0]
    assert found.distributions == pytest.approx(states, abs=1e-7)
    numbers = alignment.code.amino_acid_numbers
    summed = np.stack([states[:, numbers == number].sum(axis=1) for number in range(20)], axis=1)
    assert (found.coding.amino_acids.states == summed.argmax(axis=1)).all()
    own = np.take_along_axis(summed, numbers[states.argmax(axis=1)][:, None], 1)[:, 0]
    assert found.coding.codon_support == pytest.approx(own, abs=1e-7)


def test_text_from_arrays_is_that_of_printf():
    numbers = np.append(np.random.default_rng(0).random(500), [0, 1, 1 + 1e-9])
    assert decimals(numbers).tolist() == [b"%.3f" % number for number in numbers]
    assert [in_groups(spelt("ABCDE"), size) for size in (2, 5, 6)] == ["AB CD E", "ABCDE ", "ABCDE"]
