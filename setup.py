"""Builds each pyx/NAME.pyx as codeml_like.engine._NAME."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

CHECKED = bool(os.environ.get("CODEML_LIKE_BOUNDSCHECK"))
KERNELS = Path("pyx")
FLAGS = [] if sys.platform == "win32" else ["-O3", "-g0", "-ffp-contract=fast"]

extensions = [
    Extension(
        f"codeml_like.engine._{source.stem}",
        [source.as_posix()],
        include_dirs=[KERNELS.as_posix()],
        depends=[header.as_posix() for header in KERNELS.glob("*.h")],
        extra_compile_args=FLAGS,
    )
    for source in sorted(KERNELS.glob("*.pyx"))
]

# Cython's worker processes may import this file.
if __name__ == "__main__":
    setup(
        ext_modules=cythonize(
            extensions,
            build_dir="build",
            nthreads=os.cpu_count(),
            include_path=[KERNELS.as_posix()],
            compiler_directives={
                "language_level": 3,
                "boundscheck": CHECKED,
                "wraparound": False,
                "initializedcheck": False,
                "cdivision": True,
            },
        ),
        options={"build_ext": {"parallel": os.cpu_count()}},
    )
