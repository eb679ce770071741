"""`gemcount truncate` and `gemcount split`."""

from __future__ import annotations

import json
import sys
from argparse import Namespace

from fast.budgets import most_characters
from fast.cli.terminal import printable
from fast.files.inputs import Input, Reading
from fast.tokenizer import Tokenizer


def truncate(options: Namespace) -> None:
    tokenizer = Tokenizer(options.model)
    parts, size = [], 0
    for part in Input(options.path).texts(Reading(encoding=options.encoding)):
        parts.append(part)
        size += len(part)
        if size and size > most_characters(tokenizer.engine, options.max_tokens):
            break
    _write(tokenizer.truncate("".join(parts), options.max_tokens))


def split(options: Namespace) -> None:
    tokenizer = Tokenizer(options.model)
    text = "".join(Input(options.path).texts(Reading(encoding=options.encoding)))
    for chunk in tokenizer.split(text, options.max_tokens, options.overlap):
        _write(json.dumps(chunk, ensure_ascii=False) + "\n")


def _write(text: str) -> None:
    """A pipe or file gets the exact UTF-8, and a terminal gets nothing that it would act on."""
    if sys.stdout.isatty():
        print(printable(text, keep="\n\t").removesuffix("\n"))
    else:
        sys.stdout.buffer.write(text.encode())
