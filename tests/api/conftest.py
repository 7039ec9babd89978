from pathlib import Path

import pytest

import codeml_like as cl

TREE = "((a:0.3,b:0.2):0.2,(c:0.3,d:0.4):0.1,e:0.5);"


@pytest.fixture(scope="session")
def tree():
    return TREE


@pytest.fixture(scope="session")
def gene():
    values = {"kappa": 2, "proportions": [0.6, 0.25, 0.15], "omega0": 0.05, "omega2": 6}
    return cl.simulate(tree=TREE, model="M2a", parameters=values, codons=120)[0]


@pytest.fixture(scope="session")
def result(gene):
    return cl.fit(gene, TREE, ["M0", "M1a", "M2a"])


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[2] / "ctl_examples"


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
