"""Tables in which a gene has many rows, told apart by other columns."""

from dataclasses import replace

import numpy as np
import pandas as pd

from grnopt.data.wording import quoted
from grnopt.errors import InputError
from grnopt.readers.block import Block
from grnopt.readers.grid import folded
from grnopt.readers.headings import CYCLES, SURE_GENE, Role, plain, says
from grnopt.readers.labels import REPLICATE
from grnopt.readers.limits import require_size
from grnopt.readers.table import Table

_KEYS = (Role.SAMPLE, Role.SERIES, Role.REPLICATE, Role.KNOCKOUT)


def tidy_table(block: Block, time: int | None, header_has_times: bool) -> Table | None:
    """The table with one value to a row, or None if it is laid out otherwise."""
    keys = block.having(*_KEYS) + ([] if time is None else [time])
    if header_has_times or (time is None and not block.having(Role.SAMPLE)):
        return None
    named = [c for c in block.numeric if block.roles[c] is Role.VALUE or plain(block.headings[c]) == "mean"]
    others = [c for c in block.numeric if block.roles[c] is None and block.headings[c]]
    genes = [c for c in block.having(Role.GENE) if c in block.textual or block.whole[c]]
    genes.sort(key=lambda column: (not says(SURE_GENE, block.headings[column]), column not in block.textual))
    if not genes and named and not others:
        genes = [c for c in block.textual if block.roles[c] is None and block.headings[c]][:1]
    if not genes:
        if named and not others and block.roles[named[0]] is Role.VALUE and time is not None:
            raise InputError(f'{block.grid.name} has times and values, but no genes. Add a column "gene".')
        return None
    gene, grid = genes[0], block.grid
    if not (named or len(others) == 1 or says(SURE_GENE, block.headings[gene])):
        return None
    columns = _value_columns(block, named, others)
    names = block.words(gene)
    if "" in names:
        raise InputError(
            f"{grid.place(block.body[names.index('')], gene)} has no gene name. Name the gene in every row."
        )
    rest = [c for c in block.headings if c not in (*keys, *genes, *columns) and block.roles[c] is None]
    keys += [c for c in rest if block.headings[c] and _groups_samples(block, c, names, time)]
    ignored = [block.title(c) for c in block.headings if c not in (*keys, gene, *columns)]
    table = Table(
        grid.name,
        "tidy",
        [""],
        np.empty((len(columns), 0)),
        [""] * len(columns),
        [("replicate", [block.headings[column] for column in columns])] if len(columns) > 1 else [],
        notes=(*block.notes, f"values from {quoted(map(block.title, columns))}")
        + (f"ignored {quoted(ignored)}",) * bool(ignored),
        cycles=says(CYCLES, block.headings[columns[0]]),
    )
    facts = [(block.headings[column], block.words(column)) for column in keys]
    table = _unstacked(table, names, grid.numbers(block.body, columns), facts, grid.lines[block.body])
    sample = next(iter(block.having(Role.SAMPLE)), None)
    _require_one_spelling(table)
    return table if sample is None else replace(table, labels=dict(table.facts)[block.headings[sample]])


def stacked(table: Table, facts: list[tuple[str, list[str]]]) -> Table:
    """Split a table with genes in rows, whose rows also belong to series or replicates."""
    assert table.gene_lines is not None
    return _unstacked(replace(table, layout="tidy"), table.genes, table.values.T, facts, table.gene_lines)


def _require_one_spelling(table: Table) -> None:
    """Dl and dl may be two genes. They are one, mistyped, if no sample has both."""
    measured = np.isfinite(table.values)
    first: dict[str, int] = {}
    for gene, name in enumerate(table.genes):
        other = first.setdefault(folded(name), gene)
        if other != gene and not (measured[:, gene] & measured[:, other]).any():
            raise InputError(
                f'{table.name}, {table.gene_place(gene)}: gene "{name}" is spelt "{table.genes[other]}" in '
                f"{table.gene_place(other)}. Use one spelling."
            )


def _value_columns(block: Block, named: list[int], others: list[int]) -> list[int]:
    exact = [column for column in named if plain(block.headings[column]) == "value"]
    replicates = [column for column in others if REPLICATE.search(block.headings[column])]
    fractional = [column for column in others if not block.whole[column]]
    if (
        not exact
        and len(replicates) > 1
        and len({REPLICATE.sub("", block.headings[c]) for c in replicates}) == 1
    ):
        return replicates
    columns = exact or named or fractional or others
    if len(columns) != 1:
        found = (
            f"could be in {quoted(map(block.title, columns))}" if columns else "are in no column of numbers"
        )
        raise InputError(
            f'{block.grid.name} is a tidy table, whose values {found}. Head the right column "value".'
        )
    return columns


def _groups_samples(block: Block, column: int, genes: list[str], time: int | None) -> bool:
    """Whether a column of unknown meaning describes samples: it has few levels, and genes span them."""
    rows = pd.DataFrame({"gene": genes, "level": block.words(column)})
    if time is not None:
        rows["time"] = block.words(time)
    levels = rows["level"].nunique()
    spanned = len(rows[["gene", "level"]].drop_duplicates())
    return rows["gene"].nunique() < spanned <= len(rows.drop_duplicates()) / 2 and 2 * levels <= spanned + 2


def _unstacked(
    table: Table, genes: list[str], values: np.ndarray, facts: list[tuple[str, list[str]]], lines: np.ndarray
) -> Table:
    """One sample for each of `table`'s samples and each set of row `facts`. Repeated rows are replicates."""
    gene, names = pd.factorize(np.array(genes, dtype=object))
    keys = pd.DataFrame(
        {at: pd.factorize(np.array(cells, dtype=object))[0] for at, (_, cells) in enumerate(facts)}
    )
    keys["repeat"] = keys.groupby([*keys, gene]).cumcount()
    group = keys.groupby(list(keys), sort=False).ngroup().to_numpy()
    first = np.unique(group, return_index=True)[1]
    width = values.shape[1]
    require_size(table.name, genes=len(names), samples=len(first) * width)
    spread = np.full((len(first), width, len(names)), np.nan)
    spread[group, :, gene] = values
    rows = np.repeat(first, width)
    return replace(
        table,
        genes=list(names),
        values=spread.reshape(-1, len(names)),
        labels=table.labels * len(first),
        facts=[(heading, cells * len(first)) for heading, cells in table.facts]
        + [(heading, [cells[row] for row in rows]) for heading, cells in facts],
        gene_lines=lines[np.unique(gene, return_index=True)[1]],
        sample_lines=lines[rows],
    )
