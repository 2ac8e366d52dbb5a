"""Tables of steady states: the wild type, knockouts and knockdowns."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from grnopt.data.names import aliases, require_known
from grnopt.data.wording import counted, quoted
from grnopt.errors import InputError
from grnopt.readers.block import Block
from grnopt.readers.grid import NUMBER, Grid
from grnopt.readers.headers import locate, with_sample_rows
from grnopt.readers.headings import Role
from grnopt.readers.melting import melted
from grnopt.readers.perturbations import perturbed_genes
from grnopt.readers.roles import roles_across, roles_wide
from grnopt.readers.samples import Hints
from grnopt.readers.table import ACROSS, WIDE, Table

# The share of its normal expression that a perturbed gene keeps.
SHARES = {"knockouts": 0.0, "knockdowns": 0.5, "steady": None}


def read_rest(
    grid: Grid, option: str, course: Table, genes: Sequence[str], symbols: Mapping[str, str], hints: Hints
) -> tuple[Table, list[dict[str, float]]]:
    """The table, labelled with the names of its steady states, and each one's perturbation."""
    share, known = SHARES[option], aliases(genes, symbols)
    table = _steady_table(grid, course, known, share is not None)
    # It may have identifiers where the course has symbols, or the reverse.
    if set(genes).isdisjoint(table.genes):
        table = replace(table, genes=[known.get(gene, [gene])[0] for gene in table.genes])
    known = aliases([*genes, *table.genes], symbols)
    changes = [{} for _ in table.labels] if share is None else _perturbations(table, known, share)
    table = table.with_distinct_genes(hints.duplicates, hints.genes or set(genes))
    notes = [f"{counted(len(changes), 'steady state')} for --{option}"]
    if share is not None and not any(table.labels):
        notes.append("row k perturbs the gene of column k")
    if extra := sorted(set(table.genes).difference(genes)):
        notes.append(f"ignored {counted(len(extra), 'gene')} that the time course lacks: {quoted(extra)}")
    if missing := sorted(set(genes).difference(table.genes)):
        notes.append(f"no values for {counted(len(missing), 'gene')}: {quoted(missing)}")
    pairs = enumerate(zip(table.labels, changes, strict=True), 1)
    names = [f"{option.removesuffix('s')} {label or '+'.join(change) or at}" for at, (label, change) in pairs]
    return replace(table, labels=np.array(names, object)).noted(*notes), changes


def _steady_table(grid: Grid, course: Table, genes: Collection[str], perturbed: bool) -> Table:
    """A table of steady states, turned whichever way matches the time course's `genes`."""
    numbers = (grid.kinds == NUMBER).all() and grid.text.shape[1] == len(course.genes)
    if numbers and not set(grid.text[0].tolist()).intersection(genes):
        values = grid.numbers(np.arange(len(grid.lines)), np.arange(len(course.genes)))
        table = Table.of(grid.name, ACROSS, course.genes, values, [""] * len(values))
        return table.noted(f"with no header, its columns were taken in the order of {course.name}")
    block, hints = locate(grid), Hints(genes=genes)
    across = sum(block.headings[column] in genes for column in block.numeric)
    down = max(len(set(block.words(column)).intersection(genes)) for column in [block.corner, *block.textual])
    if not across and not down:
        raise InputError(
            f"{grid.name} names none of the time course's genes ({quoted(genes, 3)}), in its header or in a "
            "column. Use the same names in both."
        )
    if across > down or (across == down and _rows_are_strains(block, course, perturbed)):
        table = melted(block, roles_across(block), hints)
        strains = table.having(Role.KNOCKOUT) + table.having(Role.SERIES) if perturbed else []
        facts = strains + table.having(Role.SAMPLE, None)
        return replace(table, labels=facts[0].cells) if facts else table
    block = with_sample_rows(block)
    return melted(block, roles_wide(block, hints), hints)


def _rows_are_strains(block: Block, course: Table, perturbed: bool) -> bool:
    """Which way a table lies that has the same genes on both axes."""
    corner, kind, in_rows = block.headings[block.corner], block.roles[block.corner], course.layout == WIDE
    if not perturbed or kind in (Role.KNOCKOUT, Role.SAMPLE, Role.SERIES):
        return True
    if corner.casefold() == "measured" or (kind is Role.GENE and in_rows):
        return False
    if not corner and not in_rows:
        return True
    raise InputError(
        f'{block.grid.name} has genes on both axes. Head its first column "knockout" if each row is a '
        'strain, or "measured" if each column is.'
    )


def _perturbations(table: Table, known: Mapping[str, list[str]], share: float) -> list[dict[str, float]]:
    """Each sample's perturbation, from its label or, in a square table with none, from its position."""
    if not any(table.labels):
        if len(table.labels) != len(table.genes):
            raise InputError(
                f"{table.name} has {len(table.labels)} rows for {len(table.genes)} genes, and does not say "
                'which gene each row perturbs. Add a first column "knockout" that names it.'
            )
        return [{gene: share} for gene in table.genes]
    names = [perturbed_genes(label, known) for label in table.labels]
    require_known((name for group in names for name in group), known, table.name)
    return [{gene: share for name in group for gene in known[name]} for group in names]
