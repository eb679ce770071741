"""Arguments in, an exit status out."""

from __future__ import annotations

import argparse
import codecs
import math
import os
import sys
from collections.abc import Callable
from importlib import import_module

import fast
from fast.cli.terminal import printable
from reference.vocabulary.names import DEFAULT

ERROR, OVER_LIMIT, INTERRUPTED, PIPE_CLOSED = 1, 3, 130, 141  # argparse exits with 2


def _at_least(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.replace("_", "").isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {least} up")
        return int(text)

    return whole_number


def price(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def encoding(name: str) -> str:
    try:
        "".encode(name) + b"a".decode(name, "replace").encode()
    except LookupError:
        raise ValueError(name) from None
    return codecs.lookup(name).name


def parser() -> argparse.ArgumentParser:
    model = argparse.ArgumentParser(add_help=False)
    model.add_argument(
        "--model",
        "-m",
        default=DEFAULT,
        help="a model's or vocabulary's name, or a .model or tokenizer.json (default: %(default)s)",
    )
    text = argparse.ArgumentParser(add_help=False, parents=[model])
    text.add_argument(
        "--encoding", type=encoding, default="utf-8", help="of the input (default: %(default)s)"
    )

    inputs = argparse.ArgumentParser(add_help=False, parents=[text])
    add: Callable[..., object] = inputs.add_argument
    add("paths", nargs="*", metavar="PATH", help="files and folders (default: standard input)")
    add("--field", metavar="NAME", help="count this field of JSON Lines, CSV, TSV or Parquet")
    add("--format", choices=["jsonl", "csv", "tsv", "parquet"], help="where the name hides it")
    add("--no-quotes", action="store_true", help="quotes in CSV or TSV are ordinary text")
    add("--exclude", action="append", default=[], metavar="PATTERN", help="as in .gitignore")
    add("--no-ignore", action="store_true", help="also count what .gitignore leaves out")
    add("--workers", type=_at_least(1), metavar="N", help="processes (default: all cores that pay)")
    add("--json", action="store_true", help="print JSON")

    budget = argparse.ArgumentParser(add_help=False, parents=[text])
    budget.add_argument(
        "path", nargs="?", default="-", metavar="PATH", help="default: standard input"
    )
    budget.add_argument(
        "--max-tokens", "--limit", "-n", type=_at_least(0), required=True, metavar="N"
    )

    top = argparse.ArgumentParser(
        prog="gemcount", description="Exact, offline token counts for Gemini and Gemma."
    )
    build = "compiled" if fast.COMPILED else "interpreted"
    top.add_argument(
        "--version", action="version", version=f"gemcount {fast.__version__} ({build})"
    )
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(
        name: str, module: str, about: str, *parents: argparse.ArgumentParser
    ) -> Callable[..., object]:
        sub = commands.add_parser(name, help=about, description=about, parents=parents)
        sub.set_defaults(module=module)
        return sub.add_argument

    add = command("count", "count", "count the tokens in files, folders or datasets", inputs)
    add("--rows", action="store_true", help="print each row's count")
    add("--limit", type=_at_least(0), metavar="N", help="exit with 3 if the total is above N")
    add("--each", action="store_true", help="apply --limit to each file or row instead")

    add = command("stats", "stats", "show how tokens are spread over files or rows", inputs)
    add("--limit", type=_at_least(0), metavar="N", help="show how many are above N")
    add("--price", type=price, help="show the cost at this price for a million tokens")
    add("--top", type=_at_least(0), default=5, metavar="N", help="how many of the largest to list")

    command("truncate", "budgets", "print the longest prefix that fits", budget)
    add = command("split", "budgets", "print chunks that fit, one JSON string a line", budget)
    add("--overlap", type=_at_least(0), default=0, metavar="N", help="tokens to repeat")

    add = command("explain", "explain", "show a text's tokens and check them", text)
    add("text", nargs="?", metavar="TEXT", help="default: standard input")
    add("--steps", action="store_true", help="also print every merge")

    add = command("fetch", "vocabularies", "download vocabularies ahead of use")
    add("names", nargs="*", metavar="NAME", help="default: all")
    add("--model", "-m", action="append", default=[], help="the same as NAME")
    add("--to", metavar="DIR", help="fill this folder, for GEMCOUNT_MODELS on another machine")
    command("models", "vocabularies", "list vocabularies and the models that use them")
    return top


def main(arguments: list[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        run = getattr(import_module(f"fast.cli.{options.module}"), options.command)
        over_limit = run(options)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes at exit
        return PIPE_CLOSED
    except KeyboardInterrupt:
        return INTERRUPTED
    except (ValueError, OSError, ImportError) as error:
        message = str(error).replace('model="gemma4"', "--model gemma4")
        if isinstance(error, OSError) and error.filename:
            message = f"{error.filename}: {error.strerror}"
        print("gemcount:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
        return ERROR
    return OVER_LIMIT if over_limit else 0
