"""Parquet files."""

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from planfit.errors import PlanfitError
from planfit.studies.cells.sheet import Column, Sheet, cell_text, check_size
from planfit.studies.cells.unpacking import DataFile


def read_parquet(source: DataFile) -> Sheet:
    path = source.place
    with source.open() as file:
        try:
            about = parquet.read_metadata(file)
            groups = [about.row_group(number) for number in range(about.num_row_groups)]
            check_size(path, about.num_rows + 1, about.num_columns, sum(group.total_byte_size for group in groups))
            # Each item of a list counts, at 8 bytes or more.
            values = sum(group.column(number).num_values for group in groups for number in range(about.num_columns))
            check_size(path, size=8 * (values - about.num_rows * about.num_columns))
            # As dictionaries, repeated texts stay packed until their size is known.
            reader = parquet.ParquetFile(file, read_dictionary=range(about.num_columns))
            names, columns, size = reader.schema_arrow.names, [], 0
            for name in names:
                columns.append(column := _column(reader.read([name], use_threads=False).column(0)))
                size += int(np.array([len(text) + 1 for text in column.distinct])[column.codes].sum())
                check_size(path, size=size)
        except (pa.ArrowException, OSError) as error:
            raise PlanfitError(f"{path} is not a readable Parquet file ({error}). Export it again.") from None
    return Sheet(path, names, 0, about.num_rows, lambda: columns)


def _column(cells: pa.ChunkedArray) -> Column:
    if pa.types.is_nested(cells.type) or pa.types.is_null(cells.type):
        cells = pa.chunked_array([[cell_text(cell) for cell in cells.to_pylist()]], pa.string())
    coded = cells.dictionary_encode().combine_chunks()
    texts = [*map(cell_text, coded.dictionary.to_pylist()), ""]
    return Column(coded.indices.cast(pa.int32()).fill_null(len(texts) - 1).to_numpy(), texts)
