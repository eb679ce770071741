"""Making one huge string without holding the GIL for all of it, as `"".join` would."""

from collections.abc import Iterable

from fast.kernel.tables.turns import Turns


def joined(parts: Iterable[str]) -> str:
    whole, turns = "", Turns()
    for part in parts:
        turns.give_way()
        whole += part  # in place, as nothing else refers to it
    return whole
