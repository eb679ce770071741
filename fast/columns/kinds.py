"""Each library's columns, reduced to two forms: plain rows, and codes into distinct values."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from fast.batches import packing
from fast.batches.batch import Packable
from fast.columns import arrow
from fast.engine.state import Engine
from fast.kernel.bpe.rows import BATCH_BYTES, BATCH_ROWS
from fast.workers.tasks import Workers
from reference.contract.arguments import is_one_row
from reference.contract.errors import not_text


class Plain(NamedTuple):
    batches: Callable[[Engine], Iterator[Packable]]
    expected: float  # batches
    valid: Callable[[], Any]  # an Arrow array of whether each row has a value; None if all have
    rows: int


class Coded(NamedTuple):
    values: Plain  # only those in use, in order of first use
    codes: Callable[[], Iterator[Any]]  # Arrow arrays of indexes into them


def of(value: Any) -> Plain | Coded:
    is_one_row(value)  # refuses a whole table
    if is_polars(value):
        return _of_polars(sys.modules["polars"], value)
    if (column := arrow_behind(value)) is not None:
        return _of_arrow(column)
    if is_pandas(value):
        return _of_pandas(sys.modules["pandas"], value)
    raise not_text(value, 0)


def workers_for(value: Any, workers: Workers) -> Workers:
    """A Polars column gets no more workers by default than Polars has threads."""
    return workers._replace(
        most=sys.modules["polars"].thread_pool_size() if is_polars(value) else None
    )


def is_polars(value: object) -> bool:
    pl = sys.modules.get("polars")
    return pl is not None and isinstance(value, pl.Series)


def is_pandas(value: object) -> bool:
    pd = sys.modules.get("pandas")
    kinds = (pd.Series, pd.Index, pd.api.extensions.ExtensionArray) if pd else ()
    return isinstance(value, kinds)


def arrow_behind(value: Any) -> Any:
    """As a ChunkedArray, an Arrow column or a pandas one that Arrow holds; otherwise None."""
    if is_pandas(value):
        array = getattr(value, "array", value)
        if isinstance(array, sys.modules["pandas"].arrays.ArrowExtensionArray):
            value = array.__arrow_array__()
    if isinstance(value, pa.Array):
        return pa.chunked_array([value])
    return value if isinstance(value, pa.ChunkedArray) else None


def wrap(like: Any, results: Any) -> Any:
    """An Arrow array or ChunkedArray as the caller's kind of column, with its name and index."""
    chunked = pa.chunked_array([results]) if isinstance(results, pa.Array) else results
    if isinstance(like, pa.Array):
        return chunked.chunk(0) if chunked.num_chunks == 1 else chunked.combine_chunks()
    if isinstance(like, pa.ChunkedArray):
        return chunked
    if is_polars(like):
        return sys.modules["polars"].Series(like.name, results)
    pd = sys.modules["pandas"]
    dtype = pd.UInt32Dtype() if results.type == pa.uint32() else pd.ArrowDtype(results.type)
    return pandas_like(like, pd.Series(dtype.__from_arrow__(results), copy=False))


def pandas_like(like: Any, series: Any) -> Any:
    pd = sys.modules["pandas"]
    if isinstance(like, pd.Series):
        series.index, series.name = like.index, like.name
        return series
    if isinstance(like, pd.Index):
        return pd.Index(series.array, dtype=series.dtype, name=like.name)
    return series.array


def _plain(column: Any) -> Plain:
    arrow.check_type(column.type)
    return Plain(
        lambda engine: arrow.of_arrays(engine, column.chunks),
        _bytes_in(column) / BATCH_BYTES,
        lambda: pa.concat_arrays(pc.is_valid(column).chunks) if column.null_count else None,
        len(column),
    )


def _bytes_in(column: Any) -> int:
    """A guess, from a few rows: a slice's buffers may be far larger than the slice."""
    sample = [column[at] for at in range(0, len(column), len(column) // 16 + 1)]
    size = sum(len(row.as_buffer()) for row in sample if row.is_valid)
    return size * len(column) // max(len(sample), 1)


def _coded(codes: Any, used: Any, values: Plain) -> Coded:
    """`used` lists the distinct codes, and `values` what each stands for."""
    step = max(64 * BATCH_ROWS, len(used))  # each slice indexes `used` afresh
    return Coded(
        values,
        lambda: (
            pc.index_in(pa.concat_arrays(codes.slice(at, step).chunks), used)
            for at in range(0, len(codes), step)
        ),
    )


def _of_arrow(column: Any) -> Plain | Coded:
    if not pa.types.is_dictionary(column.type):
        return _plain(column)
    arrow.check_type(column.type.value_type)
    # Each chunk has a dictionary of its own. Keep what it uses, and merge those.
    useds = [pc.unique(chunk.indices).drop_null() for chunk in column.chunks]
    kept = [_take(chunk.dictionary, used) for chunk, used in zip(column.chunks, useds, strict=True)]
    merged = pa.chunked_array(kept, pa.large_binary()).combine_chunks().dictionary_encode()

    def codes() -> Iterator[Any]:
        start = 0
        for chunk, used in zip(column.chunks, useds, strict=True):
            yield merged.indices.slice(start, len(used)).take(pc.index_in(chunk.indices, used))
            start += len(used)

    return Coded(_plain(pa.chunked_array([merged.dictionary])), codes)


def _take(values: Any, indexes: Any) -> Any:
    if values.type in arrow.VIEWS:  # Arrow has no `take` for these
        views = values.buffers()[1].slice(16 * values.offset)
        picked = pa.Array.from_buffers(pa.binary(16), len(values), [None, views]).take(indexes)
        valid = pc.is_valid(values).take(indexes).buffers()[1]
        buffers = [valid, picked.buffers()[1], *values.buffers()[2:]]
        return pa.Array.from_buffers(values.type, len(indexes), buffers).cast(pa.large_binary())
    return values.take(indexes).cast(pa.large_binary())


def _of_polars(pl: Any, series: Any) -> Plain | Coded:
    if series.dtype in (pl.Categorical, pl.Enum):
        # Exporting the column itself would copy every category that Polars knows.
        used = series.unique(maintain_order=True).drop_nulls()
        codes = pa.chunked_array(series.to_physical())
        values = _plain(pa.chunked_array(used.cast(pl.String)))
        return _coded(codes, used.to_physical().to_arrow(), values)
    if series.dtype == pl.Null:
        return _plain(pa.chunked_array([pa.nulls(len(series))]))
    if series.dtype not in (pl.String, pl.Binary):
        arrow.check_type(series.dtype)
    return _plain(pa.chunked_array(series))


def _of_pandas(pd: Any, value: Any) -> Plain | Coded:
    series = pd.Series(value)
    if isinstance(series.dtype, pd.CategoricalDtype):
        codes = pa.chunked_array([pa.array(series.array.codes, mask=series.array.codes < 0)])
        used = pc.unique(codes).drop_null()
        values = _of_objects(pd.Series(series.array.categories.take(used.to_numpy())))
        return _coded(codes, used, values)
    return _of_objects(series)


def _of_objects(series: Any) -> Plain:
    """These rows are Python objects already, and Arrow would refuse those with surrogates."""
    sample = series.iloc[:: len(series) // 64 + 1].tolist()
    return Plain(
        lambda engine: packing.of_rows(engine, objects_in(series), None),
        packing.expected_batches(sample) * len(series) / max(len(sample), 1),
        lambda: pa.array(series.notna().to_numpy()),
        len(series),
    )


def objects_in(series: Any) -> Iterator[object]:
    """A pandas Series' rows, with None for each kind of null."""
    parts = (series.iloc[at : at + BATCH_ROWS] for at in range(0, len(series), BATCH_ROWS))
    return chain.from_iterable(
        part.astype(object).to_numpy(na_value=None).tolist() for part in parts
    )
