"""Delimited text."""

import pyarrow as pa
import pyarrow.csv as csv

from essreport.inputs.readers.memory import ArrowTable


class DelimitedTable(ArrowTable):
    def __init__(self, opener, name, size, options):
        names = csv.open_csv(opener()).schema.names
        convert = csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), strings_can_be_null=True, null_values=["", "NA"]
        )
        super().__init__(csv.read_csv(opener(), convert_options=convert), name)
