"""How gemcount shares a machine: the cores that it can feed, threads, and the GIL.

This needs no peer, so it also runs on free-threaded Python, where it times threads instead.
"""

from __future__ import annotations

import argparse
import gc
import os
import pickle
import random
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import fast
from benchmarks import inputs
from fast.workers.cores import has_free_threads

MB = 10**6
ROUNDS = 5


def repeated(rows: list[str], size: int) -> list[str]:
    """About `size` bytes of rows. Each is an object of its own, as in a real list."""
    blob = pickle.dumps(rows)
    copies = max(round(size / sum(len(row.encode()) for row in rows)), 1)
    many = [row for _ in range(copies) for row in pickle.loads(blob)]
    gc.collect()
    gc.freeze()  # or a collection walks the input while we time
    return many


def timed(call: Callable[[], Any], clock: Callable[[], float]) -> tuple[float, Any]:
    start = clock()
    result = call()
    return clock() - start, result


def ceilings(corpora: dict[str, list[str]]) -> None:
    """CPU time alone, over the caller's CPU time with 16 workers, which are already running."""
    import polars as pl

    print("\n| Cores that the caller could feed | List | Polars column |\n|---|--:|--:|")
    for name, some in corpora.items():
        cells = []
        # Polars leaves a copy of its UTF-8 in each str that it reads, which would flatter the list.
        for form in (list, pl.Series):
            data = form(repeated(some, 300 * MB))
            fast.count(data, workers=16)
            ratios = []
            for _ in range(3):
                alone, right = timed(partial(fast.count, data, workers=1), time.process_time)
                caller, got = timed(partial(fast.count, data, workers=16), time.process_time)
                assert list(got) == list(right)
                ratios.append(alone / caller)
            cells.append(f"{median(ratios):.1f}")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def threads(corpora: dict[str, list[str]]) -> None:
    from concurrent.futures import ThreadPoolExecutor

    def as_list(rows: list[str]) -> int:
        return fast.total(rows, workers=1)

    def row_by_row(rows: list[str]) -> int:
        return sum(map(fast.count, rows))

    def in_two(work: Callable[[list[str]], int], halves: list[list[str]]) -> int:
        with ThreadPoolExecutor(2) as pool:
            return sum(pool.map(work, halves))

    print("\n| Two threads against one | `workers=2` | A list each | A call for each row |")
    print("|---|--:|--:|--:|")
    for name, some in corpora.items():
        rows = repeated(some, 100 * MB)
        halves = [rows[: len(rows) // 2], rows[len(rows) // 2 :]]
        cells = []
        for alone, shared in [
            (as_list, partial(fast.total, rows, workers=2)),
            (as_list, partial(in_two, as_list, halves)),
            (row_by_row, partial(in_two, row_by_row, halves)),
        ]:
            ratios = []
            for _ in range(ROUNDS):
                one, right = timed(partial(alone, rows), time.perf_counter)
                two, got = timed(shared, time.perf_counter)
                assert got == right
                ratios.append(one / two)
            cells.append(f"{median(ratios):.2f}x")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def longest_hold(call: Callable[[], object]) -> float:
    """The longest that this thread waits for the GIL while another makes the call, in seconds."""
    results = []  # kept, since freeing a large result is the caller's own doing
    gc.collect()  # which finishes freeing the last one
    thread = threading.Thread(target=lambda: results.append(call()))
    longest, last = 0.0, time.perf_counter()
    thread.start()
    while True:
        now = time.perf_counter()
        longest, last = max(longest, now - last), now
        if not thread.is_alive():
            break
        time.sleep(0.0002)
    assert results, "the call failed"
    return longest


def holds(mix: list[str]) -> None:
    sys.setswitchinterval(0.001)
    print("\n| Call, on 100 MB | Longest hold of the GIL |\n|---|--:|")
    with tempfile.TemporaryDirectory() as cache:
        model = fast.Tokenizer()._engine.origin.read()
        os.environ["GEMCOUNT_CACHE"] = cache
        first_use = longest_hold(lambda: fast.decode(fast.encode("a", model), model))
        del os.environ["GEMCOUNT_CACHE"]
    print(f"| First use of a vocabulary | {first_use * 1000:.0f} ms |")
    rows = repeated(mix, 100 * MB)
    text = "\n".join(rows)
    ids, offsets = fast.encode_flat([text], workers=1)
    fast.split(fast.decode(ids[:1000]), 100)  # imports
    request = {"contents": [{"role": "user", "parts": [{"text": text}]}]}
    calls: dict[str, Callable[[], object]] = {
        "`count` of a text": lambda: fast.count(text, workers=1),
        "`count` of a list": lambda: fast.count(rows, workers=1),
        "`encode` of a text": lambda: fast.encode(text, workers=1),
        "`encode` of a list": lambda: fast.encode(rows, workers=1),
        "`encode_flat`": lambda: fast.encode_flat(rows, workers=1),
        "`encode_padded` to 128": lambda: fast.encode_padded(rows, 128, workers=1),
        "`decode`": lambda: fast.decode(ids),
        "`fits`": lambda: fast.fits(text, int(offsets[-1])),
        "`truncate` to a million tokens": lambda: fast.truncate(text, 10**6),
        "`chunks` of a text": lambda: fast.chunks(text, 512),
        "`chunks` of a list": lambda: fast.chunks(rows, 512, workers=1),
        "`split` of a list": lambda: fast.split(rows, 512, workers=1),
        "`offsets` of a text": lambda: fast.offsets(text),
        "`offsets` of a list": lambda: fast.offsets(rows),
        "`measure`": lambda: fast.measure(request, "gemini-2.5-flash"),
    }
    for name, call in calls.items():
        print(f"| {name} | {median(longest_hold(call) for _ in range(3)) * 1000:.0f} ms |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks/run scaling", description=__doc__)
    parser.add_argument("--corpora", type=Path, help="a folder of JSON Lines files")
    parser.add_argument("--only", choices=["cores", "gil"])
    options = parser.parse_args()
    corpora = {name: rows[1::2] for name, rows in inputs.corpora(options.corpora).items()}
    mix = [row for rows in corpora.values() for row in rows]
    random.Random(0).shuffle(mix)
    corpora["mix"] = mix
    if has_free_threads():
        threads(corpora)
        return
    if options.only != "gil":
        ceilings(corpora)
    if options.only != "cores":
        holds(mix)


if __name__ == "__main__":
    main()
