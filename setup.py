"""Compiles fast/kernel with mypyc. Everything else is in pyproject.toml."""

import runpy
from pathlib import Path

from mypyc.build import mypycify
from setuptools import setup
from setuptools.command.build_ext import build_ext

stamp = runpy.run_path("fast/stamp.py")


class BuildAndStamp(build_ext):
    """Records which sources the extension was built from, so that a stale one is noticed."""

    def run(self) -> None:
        super().run()
        folder = Path("." if self.inplace else self.build_lib, "fast", "kernel")
        (folder / stamp["FILE"]).write_text(stamp["of_sources"]())


sources = sorted(str(path) for path in Path("fast/kernel").glob("[!_]*.py"))
setup(
    cmdclass={"build_ext": BuildAndStamp},
    # The empty config file keeps mypy from reading, and checking, the rest of the project.
    ext_modules=mypycify(
        ["--config-file=", "--follow-imports=skip", *sources], group_name="fast.kernel.native"
    ),
)
