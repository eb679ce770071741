"""Compiles fast/kernel with mypyc. Everything else is in pyproject.toml."""

import runpy
from pathlib import Path

from mypyc.build import mypycify
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

stamp = runpy.run_path("fast/stamp.py")


class BuildAndStamp(build_ext):
    """Records which sources the extension was built from, so that a stale one is noticed."""

    def build_extension(self, ext: Extension) -> None:
        # GCC's default limit leaves the kernel's small helpers as calls. Clang ignores the flag.
        if self.compiler.compiler_type == "unix":
            ext.extra_compile_args = [*ext.extra_compile_args, "-finline-limit=2000", "--param=max-completely-peel-times=8", "-msse4.2"]
        super().build_extension(ext)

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
