"""From an alignment and keys to the reports."""

import json

import numpy as np
import pytest
from reference import general_markov as markov
from scipy.linalg import expm

from codeml_like.analyses.embedding.bootstrap import summarised
from codeml_like.analyses.embedding.options import EmbeddingOptions
from codeml_like.analyses.embedding.run import check_embedding, run_embedding
from codeml_like.analyses.embedding.tables import read_states
from codeml_like.analyses.embedding.tetrads import fit_tetrad, tetrad_result
from codeml_like.control.embedding_keys import embedding_options
from codeml_like.control.syntax import Settings
from codeml_like.data.alignment_reader import read_alignments
from codeml_like.data.errors import InputError
from codeml_like.data.sites import to_sites
from codeml_like.reports.embedding_report import embedding_json, embedding_sections
from codeml_like.runner.executors import Workers
from codeml_like.runner.journal import Journal
from codeml_like.runner.tasks import Runner

IN_TURN = Runner()


def as_sites(states, clean=False, positions=()):
    alignment = read_alignments(markov.fasta(states), "a.fasta", print)[0]
    return to_sites(alignment, clean, lambda _: None, positions)


def simulated(n_edges, n_sites, n=4, last=None):
    random = np.random.default_rng(1)
    matrices = [expm(markov.random_rates(random, n, 0.15)) for _ in range(n_edges)]
    matrices[-1] = matrices[-1] if last is None else last
    return markov.draw_states(random, np.full(n, 1 / n), matrices, n_sites)


def analysed(rows, replicates=20, seed=1, runner=IN_TURN, **options):
    """The JSON, the summary and the warnings."""
    warnings = []
    result = run_embedding(
        as_sites(rows), EmbeddingOptions(**options), replicates, seed, runner, warnings.append
    )
    text = json.dumps(embedding_json(result), allow_nan=False, default=lambda x: x.tolist())
    summary = " ".join(line.strip() for lines in embedding_sections(result, True) for line in lines)
    return json.loads(text), summary, warnings


def test_two_epochs_are_found_on_their_edge():
    found, summary, warnings = analysed(simulated(3, 1500, last=markov.two_epochs(0.7)))
    rows = [
        (e["edge"], e["embeddable"], e["failed_checks"], e["p_value"]) for e in found["embedding"]
    ]
    assert rows == [("s1", True, [], None), ("s2", True, [], None), ("s3", False, [5], 1 / 21)]
    edge = found["embedding"][2]
    assert np.linalg.norm(
        edge["transition_matrix"] - expm(np.array(edge["nearest_rate_matrix"]))
    ) == pytest.approx(edge["nearest_distance"])
    assert "rejects one continuous process on 1 of 1 edge" in summary
    assert not warnings


def test_a_failure_by_chance_is_not_significant():
    states = simulated(3, 1000, last=expm(0.5 * (markov.CYCLE - np.eye(4))))
    found, summary, _ = analysed(states, threshold=0, replicates=30)
    assert found["embedding"][2]["failed_checks"]
    assert found["embedding"][2]["p_value"] > 0.05
    assert "No failure is beyond chance" in summary


def test_p_values_count_ties_and_leave_out_failures():
    assert summarised(2.0, [*[0.0] * 17, 2 - 1e-9, 3.0, None, "why"])[:3] == (19, 2, 3 / 20)
    assert summarised(0.0, [0.0] * 9).p_value == 1
    assert summarised(1.0, [0.0, None]).p_value is None


def test_results_depend_on_the_seed_alone(tmp_path):
    states, path = simulated(3, 1500, last=markov.two_epochs(0.7)), tmp_path / "journal"
    first = analysed(states, 51)
    assert analysed(states, 51, runner=Runner(Workers(2), Journal(path))) == first
    written = path.read_text()
    assert analysed(states, 51, runner=Runner(Workers(1), Journal(path))) == first
    assert path.read_text() == written
    assert analysed(states, 51, seed=2, runner=Runner(Workers(1), Journal(path))) != first


def test_four_sequences_give_every_triad_and_the_true_tree():
    states = simulated(5, 1500)[[0, 2, 3, 1]]
    states[3, :100] = -1
    found, summary, _ = analysed(states)
    assert [triad["sites"] for triad in found["triads"]] == [1500, 1400, 1400, 1400]
    assert len(found["embedding"]) == 12
    (tetrad,) = found["tetrads"]
    assert (tetrad["best_discrete"], tetrad["best_continuous"]) == ([2], [2])
    assert tetrad["topologies"][2]["split"] == [["s1", "s4"], ["s2", "s3"]]
    assert "different trees in 0 of 1 tetrad" in summary
    assert analysed(states, taxa=("s4", "s1", "s2"))[0]["triads"] == found["triads"][1:2]


def test_a_star_ties_every_topology():
    jump = expm(markov.random_rates(np.random.default_rng(0), 4, 0.2))
    matrices = [jump, jump, np.eye(4), jump, markov.two_epochs(0.7)]
    tetrad = tetrad_result(
        fit_tetrad(1e3 * markov.probabilities(np.full(4, 0.25), matrices)), (), 0
    )
    assert tetrad.best_discrete == (0, 1, 2)
    assert max(tetrad.continuous) < min(tetrad.discrete) - 1
    assert not tetrad.differs


def test_the_models_can_prefer_different_trees():
    random, epochs = np.random.default_rng(3), markov.two_epochs(0.7)
    plain = expm(markov.random_rates(random, 4, 0.2))
    matrices = [plain, epochs, np.eye(4), plain, epochs]
    states = markov.draw_states(random, np.full(4, 0.25), matrices, 400)
    found, summary, _ = analysed(states, parts=("tetrads",))
    assert found["tetrads"][0]["differs"]
    assert "different trees in 1 of 1 tetrad" in summary
    assert not found["embedding"]


def test_dinucleotides():
    pairs = simulated(3, 3000, n=16)
    states = np.stack(np.divmod(pairs, 4), axis=2).reshape(3, -1)
    found = analysed(np.column_stack([states, [0] * 3]), 2, states="dinucleotides", threshold=0)[0]
    (triad,) = found["triads"]
    assert (triad["sites"], triad["states"][:5]) == (3000, ["TT", "TC", "TA", "TG", "CT"])
    assert triad["homogeneous_lnL"] < triad["continuous_lnL"] < triad["discrete_lnL"]
    assert [edge["replicates"] for edge in found["embedding"]] == [2] * 3


def test_a_few_dinucleotides_give_singular_matrices_and_no_failure():
    found, _, warnings = analysed(simulated(3, 40), 0, states="dinucleotides")
    assert not warnings
    assert {1} <= {check for edge in found["embedding"] for check in edge["failed_checks"]}
    assert not found["triads"][0]["reliable"]


@pytest.mark.parametrize(
    ("clean", "positions", "expected"),
    [(False, (), [1, -1, 12, 6]), (True, (), [1, 12, 6]), (False, (0, 1), [1, 15, 6])],
)
def test_pairs_keep_their_frame(clean, positions, expected):
    sites = as_sites([[0, 1, -1, 3, 3, 0, 1, 2, 3]] * 3, clean, positions)
    assert read_states(sites, "dinucleotides")[0][0].tolist() == expected


def test_a_base_that_never_occurs_fails_no_check():
    edges = analysed(simulated(3, 1000, n=3))[0]["embedding"]
    assert [(edge["states"], edge["embeddable"]) for edge in edges] == [(list("TCA"), True)] * 3


def test_data_without_information_are_left_out():
    found, summary, warnings = analysed(simulated(3, 200)[[0, 0, 0, 1]])
    assert [skip["taxa"] for skip in found["embedding_skipped"]] == [
        ["s1", "s2", "s3"],
        ["s1", "s2", "s3", "s4"],
    ]
    assert all(edge["embeddable"] for edge in found["embedding"])
    assert "1 tetrad left out, because fewer than 300 sites" in summary
    assert "the sequences are identical" in warnings[0]


@pytest.mark.parametrize(
    ("n_sequences", "options", "message"),
    [
        (2, {}, "at least 3 sequences"),
        (3, {"parts": ("tetrads",)}, "at least 4 sequences"),
        (70, {}, "Choose at most 50"),
        (3, {"taxa": ("s1", "s2", "cow")}, "'cow', but no sequence"),
        (3, {"taxa": ("s1", "s2", "s1")}, "'s1' twice"),
        (3, {"states": "dinucleotides"}, "neighbouring columns"),
    ],
)
def test_refusals(n_sequences, options, message):
    sites = as_sites([[0, 1, 2, 3, 0, 1]] * n_sequences, positions=(2,))
    with pytest.raises(InputError, match=message):
        check_embedding(sites, EmbeddingOptions(**options))


def options_of(text):
    return embedding_options(Settings(text, "a.ctl", print))


def test_keys():
    assert options_of("") == EmbeddingOptions()
    assert options_of(
        "states = Dinucleotides\nthreshold = 0\nembedding = tetrads, triads\ntaxa = a, 'b c' d"
    ) == EmbeddingOptions("dinucleotides", 0, ("triads", "tetrads"), ("a", "b c", "d"))


@pytest.mark.parametrize("line", ["threshold = 0.1", "embedding = all", "taxa = a b"])
def test_faulty_keys(line):
    with pytest.raises(InputError, match=f"a.ctl, line 1: {line}: "):
        options_of(line)
