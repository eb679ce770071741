"""Compiles fast/kernel with mypyc. Everything else is in pyproject.toml."""

import runpy
import sysconfig
from pathlib import Path

from mypyc.build import mypycify
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

stamp = runpy.run_path("fast/engine/stamp.py")

# For GCC, which otherwise leaves small helpers as calls, and unrolls the search for the best merge
# where it should vectorize it. Clang ignores both.
FLAGS = [
    "-finline-limit=2000",
    "--param=max-unswitch-insns=200",
    "--param=max-completely-peel-times=8",
]
if sysconfig.get_platform() == "linux-x86_64":
    FLAGS.append("-msse4.1")  # a vector minimum; x86-64 processors have had it since 2011


class BuildAndStamp(build_ext):
    """Records which sources the extension was built from, so that a stale one is noticed."""

    def build_extension(self, ext: Extension) -> None:
        if self.compiler.compiler_type == "unix":
            ext.extra_compile_args = [*ext.extra_compile_args, *FLAGS]
        super().build_extension(ext)

    def run(self) -> None:
        super().run()
        # Also in the checkout, where `import fast` finds the source folder before any install.
        self.copy_extensions_to_source()
        for root in (self.build_lib, "."):
            Path(root, "fast", "kernel", stamp["FILE"]).write_text(
                stamp["of_sources"](stamp["KERNEL"])
            )


sources = sorted(str(path) for path in Path("fast/kernel").rglob("[!_]*.py"))
# These keep mypy from reading, and checking, the rest of the project. It always reads a parent
# package's stub, which names libraries that a build lacks, so it is given a plain file instead.
ALONE = ["--config-file=", "--follow-imports=skip"]
ALONE += ["--shadow-file", "fast/__init__.pyi", "fast/kernel/__init__.py"]
setup(
    cmdclass={"build_ext": BuildAndStamp},
    ext_modules=mypycify([*ALONE, *sources], group_name="fast.kernel.native"),
)
