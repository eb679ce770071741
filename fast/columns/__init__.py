"""Polars, Arrow and pandas columns. `kinds` reduces each to Arrow, and `arrow` reads that."""

try:
    import pyarrow  # noqa: F401
except ImportError as error:
    raise ImportError("columns and Parquet files need pyarrow: pip install pyarrow") from error
