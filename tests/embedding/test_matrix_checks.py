"""The five checks and the nearest rate matrix, on matrices whose answers are known."""

import numpy as np
import pytest
from reference.general_markov import CYCLE, kimura, random_rates, with_diagonal
from scipy.linalg import expm

from codeml_like.analyses.embedding.checks import check_matrix
from codeml_like.analyses.embedding.nearest import nearest_rate_matrix
from codeml_like.data.errors import InputError
from codeml_like.data.matrix_reader import read_matrix
from codeml_like.reports.embedding_report import matrix_report

TURN = CYCLE - np.eye(4)
LAZY_CYCLE = np.eye(4) + 0.4 * TURN


@pytest.mark.parametrize(
    ("matrix", "determinant", "least", "failed"),
    [
        (kimura(0.7, 0.1, 0.1, 0.1), 0.216, 0.127706, []),
        (kimura(0.395, 0.095, 0.255, 0.255), -0.0018, None, [1, 2]),
        (kimura(0.34, 0.36, 0.155, 0.145), 0.00012, None, [2]),
        (LAZY_CYCLE, 0.104, -0.238878, [4, 5]),
        (kimura(0.59, 0.01, 0.2, 0.2), 0.06728, -0.129996, [5]),
        (kimura(0.55, 0.05, 0.2, 0.2), 0.05, -0.055786, []),
        (expm(TURN), np.exp(-4), 0, []),
        (expm(np.pi * TURN), np.exp(-4 * np.pi), None, []),
        (np.full((4, 4), 0.25), 0, None, [1]),
        (np.eye(4), 1, 0, []),
        # These have too few eigenvectors.
        (np.eye(4)[[1, 2, 3, 3]], 0, None, [1]),
        (expm(with_diagonal(np.eye(4, k=1))), np.exp(-3), 0, []),
    ],
)
def test_checks(matrix, determinant, least, failed):
    checks = check_matrix(matrix.tolist())
    assert (checks.failed_checks, checks.embeddable) == (failed, not failed)
    assert checks.determinant == pytest.approx(determinant, rel=1e-8)
    assert checks.least_rate == pytest.approx(least, abs=1e-6)
    assert (checks.passed[4] is None) == (least is None)


def test_threshold():
    assert check_matrix(kimura(0.55, 0.05, 0.2, 0.2), threshold=0).failed_checks == [5]
    assert check_matrix(expm(TURN), threshold=0).embeddable


@pytest.mark.parametrize("n", [2, 3, 4, 16])
def test_exponentials_pass_and_give_their_rates_back(n):
    random = np.random.default_rng(n)
    for _ in range(20):
        sparse = random_rates(random, n, random.uniform(0.05, 1)) * (random.random((n, n)) < 0.6)
        rates = with_diagonal(sparse)
        assert check_matrix(expm(rates), threshold=0).embeddable
        assert nearest_rate_matrix(expm(rates)).rates == pytest.approx(rates, abs=1e-6)


@pytest.mark.parametrize(
    ("matrix", "rates", "distance"),
    [
        (kimura(0.59, 0.01, 0.2, 0.2), kimura(0, 0, 0.313382, 0.313382), 0.107160),
        (kimura(0.55, 0.05, 0.2, 0.2), kimura(0, 0, 0.363234, 0.363234), 0.041049),
        (LAZY_CYCLE, 0.528221 * CYCLE, 0.243748),
    ],
)
def test_nearest_rate_matrix(matrix, rates, distance):
    nearest = nearest_rate_matrix(matrix)
    assert nearest.rates == pytest.approx(with_diagonal(rates), abs=2e-6)
    assert nearest.distance == pytest.approx(distance, abs=1e-6)
    assert nearest.matrix == pytest.approx(expm(nearest.rates), abs=1e-9)


def test_nearest_finds_another_branch_of_the_logarithm():
    assert nearest_rate_matrix(expm(np.pi * TURN)).distance < 1e-6


@pytest.mark.parametrize(
    "matrix",
    [[[1]], [[1, 0]], [[1, 0], [1]], TURN, np.eye(2) / 2, np.eye(2) * np.nan, np.eye(2) * 1j, "a"],
)
@pytest.mark.parametrize("function", [check_matrix, nearest_rate_matrix])
def test_other_matrices_are_refused(function, matrix):
    with pytest.raises(ValueError, match=r"matrix|row"):
        function(matrix)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("0.9 0.1\n0.2 0.8\n", "12"),
        ("# a remark\n\n.9\t1e-1\r\n.2\t.8", "12"),
        ("R Y\n0.9 0.1\n0.2 0.8", "RY"),
        ("R 0.9 0.1\nY 0.2 0.8", "RY"),
        ('"","R","Y"\n"R",0.9,0.1\n"Y",0.2,0.8', "RY"),
        ("from,Y,R\nR,0.1,0.9\nY,0.8,0.2", "RY"),
        (",0,1\n0,0.9,0.1\n1,0.2,0.8", "01"),
        ("[[0.9 0.1]\n [0.2 0.8]]", "12"),
        ("     [,1] [,2]\n[1,]  0.9  0.1\n[2,]  0.2  0.8", ("[1]", "[2]")),
    ],
)
def test_layouts(text, labels):
    matrix = read_matrix(text, "p.txt")
    assert matrix.labels == tuple(labels)
    assert matrix.rows == pytest.approx(np.array([[0.9, 0.1], [0.2, 0.8]]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no matrix"),
        ("0.9 0.1", "at least 2 rows"),
        ("0.9 0.1\n0.2", "line 2: found 1 number"),
        ("0,9 0,1\n0,2 0,8", "decimal points"),
        ("0.9 0.1\n0.2 NaN", "line 2: 'NaN' is not a number"),
        ("-1 1\n1 -1", "not rates"),
        ("0.9 0.2\n0.1 0.8", "transpose"),
        ("0.900 0.100\n0.200 0.810", "line 2: the row sums to 1.01"),
        ("1\n" * 100, "limit of 64"),
    ],
)
def test_faulty_files(text, message):
    with pytest.raises(InputError, match=f"p.txt.*{message}"):
        read_matrix(text, "p.txt")


def test_report_on_rounded_rows():
    text = "A\x1b 0.33 0.33 0.33\nB 0.01 0.60 0.40\nC 0.40 0.00 0.60"
    report = "".join(matrix_report(text, "p.txt", -0.1))
    assert report.startswith("p.txt: not embeddable. Failed checks: ")
    assert report.splitlines()[1].endswith("off by up to 0.01.")
    assert "\x1b" not in report
