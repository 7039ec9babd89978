import pytest
from control.conftest import folder  # noqa: F401

from codeml_like.shims import write_shims


@pytest.fixture(scope="session")
def shims(tmp_path_factory):
    return write_shims(str(tmp_path_factory.mktemp("pipeline") / "it's bin"))
