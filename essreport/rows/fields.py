"""From the roles that the options give to columns, to what must be read and under which name it is kept."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import pyarrow as pa

from essreport.model.rows import array_name
from essreport.options import ROLES, AnalysisOptions
from essreport.read.numbers import as_numbers
from essreport.read.source import InputTable

_ROWS_TO_JUDGE_BY = 100


class Field(NamedTuple):
    """One array of the rows."""

    name: str
    role: str
    column: str
    """As the option spells it."""
    members: tuple[str, ...]
    """The table's columns: several for an id, and for a pattern such as `w_{time}`."""
    read_as: Literal["number", "date", "label", "id"]


def fields_of(
    table: InputTable, options: AnalysisOptions, patterns: Mapping[str, Sequence[str]], dated: bool
) -> list[Field]:
    fields: dict[str, Field] = {}
    for role, (holds, _) in ROLES.items():
        columns = options.columns(role)
        if holds == "id" and columns:
            # With the person's columns in it, an id that belongs to two people can be found.
            # Clusters may be numbered afresh in each stratum.
            members = options.columns(role, *{"id": ["person"], "cluster": ["strata"]}.get(role, []))
            fields[role] = Field("unit" if role == "id" else role, role, columns[0], tuple(members), "id")
            continue
        if role == "replicates":
            columns = [member for pattern in columns for member in patterns[pattern]]
        for column in columns:
            alone = len(columns) == 1 and (role == "group" or not options.specs()[role].many)
            name = role if alone else array_name(role, column)
            name = array_name("weight", column) if holds == "weight" else name
            is_label = holds in ("label", "flag", "condition") or (holds == "moment" and dated)
            field = Field(
                name, role, column, tuple(patterns.get(column, [column])), "label" if is_label else "number"
            )
            fields[name] = field  # A weight that is a divisor too is checked as one.
    return _with_types_of_variables(list(fields.values()), table)


def _with_types_of_variables(fields: list[Field], table: InputTable) -> list[Field]:
    """The first rows tell numbers from factors. If text comes later, the table is read again."""
    variables = [field for field in fields if ROLES[field.role].holds == "variable"]
    if not variables:
        return fields
    columns = list(dict.fromkeys(field.members[0] for field in variables))
    first = next(filter(len, table.batches(columns, ())), None)

    def typed(field: Field) -> Field:
        if first is None or field not in variables:
            return field
        values = first[field.members[0]][:_ROWS_TO_JUDGE_BY]
        if pa.types.is_timestamp(values.type) or pa.types.is_date(values.type):
            return field._replace(read_as="date")
        is_factor = getattr(values.type, "ordered", False) or field.members[0] in table.factors
        numeric = not is_factor and as_numbers(values, ".,") is not None
        return field if numeric else field._replace(read_as="label")

    return list(map(typed, fields))
