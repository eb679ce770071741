"""The errors that both implementations raise, each worded once."""


class VocabularyError(ValueError):
    """A vocabulary is damaged, or has a setting that gemcount cannot reproduce exactly."""


class UnknownModelError(ValueError):
    """A model is neither a known name nor a file."""


class VocabularyUnavailableError(OSError):
    """A known vocabulary is not on this machine and no source could supply it."""


class NotUtf8Error(ValueError):
    """Bytes are not UTF-8. `offset` counts from the start of the row."""

    def __init__(self, row: int, offset: int) -> None:
        super().__init__(row, offset)
        self.row = row
        self.offset = offset

    def __str__(self) -> str:
        return (
            f"row {self.row} is not UTF-8 at byte offset {self.offset}; "
            "decode it with its own encoding and pass the str"
        )


def not_text(value: object, row: int) -> TypeError:
    if type(value).__name__ == "Expr":
        return TypeError(
            "for a Polars expression, import fast.polars and use its `.tokens` methods"
        )
    if isinstance(value, float) and value != value:
        return TypeError(
            f"row {row} is NaN, not text; pass None for a missing value, or the whole column"
        )
    return TypeError(f"row {row} is {type(value).__name__}, not text; pass str, bytes or None")
