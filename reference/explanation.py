"""A record of each step of one encoding."""

from __future__ import annotations

from dataclasses import dataclass

from reference.bpe import Bpe, Merge


@dataclass(frozen=True)
class Explanation:
    escaped: str
    frozen: list[str]
    merges: list[Merge]
    pieces: list[str]
    ids: list[int]

    @classmethod
    def of(cls, bpe: Bpe, text: str) -> Explanation:
        escaped = bpe.escape(text)
        symbols = bpe.split(escaped)
        merged, merges = bpe.merge(symbols)
        ids = bpe.look_up(merged)
        frozen = [symbol.text for symbol in symbols if symbol.frozen]
        return cls(escaped, frozen, merges, [bpe.vocabulary.pieces[i] for i in ids], ids)

    def __str__(self) -> str:
        # repr() keeps control characters in the text from reaching the terminal.
        merges = [
            f"{step:>6}. {left!r} + {right!r} -> {left + right!r}  (score {score:.9g})"
            for step, (left, right, score) in enumerate(self.merges, 1)
        ]
        return "\n".join(
            [
                f"escaped: {self.escaped!r}",
                f"frozen:  {self.frozen!r}",
                f"merges:  {len(merges)}",
                *merges,
                f"pieces:  {self.pieces!r}",
                f"ids:     {self.ids!r}",
            ]
        )
