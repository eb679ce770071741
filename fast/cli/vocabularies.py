"""`gemcount fetch` and `gemcount models`."""

from __future__ import annotations

import os
from argparse import Namespace

from fast.cli.terminal import printable
from reference.vocabulary import cache, store
from reference.vocabulary.names import ALIASES, DEFAULT, SHA256
from reference.vocabulary.origin import resolve


def fetch(options: Namespace) -> None:
    for model in options.names + options.model or SHA256:
        origin = resolve(model)
        if not origin.pinned:
            raise ValueError(f"{model} is a file already; fetch takes the name of a model")
        data = origin.read()
        found = None if options.to else store.find(origin.name, [])
        path = (
            found[0]
            if found
            else os.path.join(options.to or cache.folder(), f"{origin.name}.model")
        )
        if not found:
            cache.write_atomically(path, [data])
        print(printable(path))


def models(options: Namespace) -> None:
    for name, sha256 in SHA256.items():
        found = store.find(name, [])
        print(name + " (default)" * (name == DEFAULT))
        print(f"  sha256  {sha256}")
        print(f"  file    {printable(found[0]) if found else 'not fetched yet'}")
        print(f"  models  {', '.join(alias for alias in ALIASES if ALIASES[alias] == name)}")
