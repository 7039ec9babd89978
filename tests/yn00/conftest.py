from control.conftest import folder  # noqa: F401
from pipelines.conftest import shims  # noqa: F401
