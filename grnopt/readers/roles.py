"""Each column's role in a table that has its genes across, or is wide (genes in rows), or long (tidy).

A column whose role is None describes the samples in some way, which the design will tell.
"""

import re
import shlex

import numpy as np
import pandas as pd

from grnopt.data.wording import quoted
from grnopt.errors import InputError
from grnopt.readers.asides import is_namesake, is_quality
from grnopt.readers.block import LAYOUTS, Block
from grnopt.readers.columns import advice
from grnopt.readers.grid import NUMBER, TEXT
from grnopt.readers.headings import INDEX, SUMMARY, SYMBOL, WELL, Role, plain, role, says
from grnopt.readers.measures import of_one_measure, value_columns, without_statistics
from grnopt.readers.samples import Hints
from grnopt.readers.times import marked_moments, moment_of

Roles = dict[int, Role | None]
_DESIGN = (Role.SERIES, Role.REPLICATE, Role.BATCH, Role.KNOCKOUT, Role.INPUT)


def roles_across(block: Block, time: int | None = None, labels: int | None = None) -> Roles:
    """Numbers are a gene's, unless their heading is no gene's name, or they are laid out as a design is."""
    numbers = block.grid.values[block.body].T
    checks = [
        c for c in block.numeric if not block.is_stated(c) and is_quality(block.headings[c], numbers[c])
    ]
    unknown = [c for c in block.numeric if block.roles[c] is None and block.headings[c] and c not in checks]
    levels, unknown = numbers[unknown], unknown or [-1]

    def is_gene(column: int) -> bool:
        heading, kind = block.headings[column], block.roles[column]
        if column in checks:
            return False
        if not block.is_stated(column) and is_namesake(heading, numbers[column], levels):
            return True
        if kind in (None, Role.VALUE) or (kind is Role.GENE and block.is_stated(column)):
            return bool(heading) or column != block.corner
        laid_out = block.counts_rows(column) or (kind is not Role.TIME and block.has_levels(column))
        measured = not (block.whole[column] or laid_out or kind in (Role.TIME, Role.SKIP))
        if block.is_stated(column) or (block.is_sure(column) and not measured) or SUMMARY.fullmatch(heading):
            return False
        return not laid_out or unknown[0] < column < unknown[-1]

    values = without_statistics(block, [c for c in block.numeric if c not in (time, labels) and is_gene(c)])
    if time is not None and len(values) < 200 and 2 * sum(map(block.has_levels, values)) <= len(values):
        for title in (block.title(c) for c in values if not block.is_stated(c) and _crossed(block, c, time)):
            options = ", ".join(advice(kind, title) for kind in (Role.SERIES, Role.REPLICATE, Role.GENE))
            if role(title) is Role.TIME:
                options += ", " + advice(Role.TIME, title, f"{block.title(time)},time={title}")
            raise InputError(
                f'{block.grid.name}: "{title}" has the same few values at every time, as a dose does. Pass '
                f"one of --inputs {shlex.quote(title)}, {options}."
            )
    roles: Roles = {c: None if kind in (Role.GENE, Role.VALUE) else kind for c, kind in block.roles.items()}
    roles |= {c: Role.SKIP for c in block.numeric if roles[c] is None and c != labels}
    return _completed(block, roles, values, labels)


def roles_wide(block: Block, hints: Hints) -> Roles:
    """A column of numbers is a sample, unless it identifies, annotates or groups the genes."""
    leading = [column for column in block.numeric if column < min(block.textual, default=block.corner + 1)]
    leading = leading if 2 * len(leading) < len(block.numeric) or len(leading) == 1 else []
    # Cufflinks fills columns with dashes. Under merged headings, an empty column may still name the next.
    held = [c for c in block.numeric if block.above or NUMBER in block.grid.kinds[block.body, c]]
    plainly = sum(block.roles[column] is None for column in held)
    fractions = 2 * block.whole[block.numeric].sum() < len(block.numeric)
    stacked = all(map(block.has_levels, block.having(Role.GENE) or block.textual or [block.corner]))

    def is_sample(column: int) -> bool:
        heading, kind = block.headings[column], block.roles[column]
        if hints.sheet and heading in hints.sheet.names and not block.is_stated(column):
            return True
        if kind not in (None, Role.SAMPLE):
            measured = kind in _DESIGN and not stacked and len(set(block.words(column))) > 1
            return plainly < 3 if kind is Role.VALUE else measured
        if not block.whole[column] or moment_of(heading) or marked_moments(heading):
            return True
        names = column == block.numeric[0] and TEXT in block.grid.kinds[block.body, column]
        odd = fractions and bool(re.fullmatch(r"\D+", heading)) and not block.has_levels(column)
        return not (column in leading or names or odd or (block.counts_rows(column) and len(block.body) > 5))

    values = of_one_measure(block, without_statistics(block, list(filter(is_sample, held))), hints)
    if not any(map(block.is_stated, values)):
        # Under a time, text such as 2.5* is a fault in a sample.
        timed = [c for c in block.textual[1:] if moment_of(block.headings[c]) and not block.is_stated(c)]
        values = sorted([*values, *(column for column in timed if block.words(column)[0][:1].isdigit())])
    rest = sorted(block.headings.keys() - set(values))
    names = [c for c in rest if c in block.textual or block.whole[c] or block.is_stated(c)]
    names = [c for c in names if block.roles[c] not in (Role.SKIP, *_DESIGN)] or names[:1]
    if not (names := [column for column in names if set(block.words(column)) - {"", "-", "---", "null"}]):
        raise InputError(f"{block.grid.name} has no column of gene names, and no time column. {LAYOUTS}")
    roles, genes = _with_genes(block, names, hints)
    for column in rest if len(set(genes)) < len(genes) else ():
        kind, free = block.roles[column], roles[column] is Role.SKIP
        if free and (kind in _DESIGN or (kind is None and _spans(block, column, genes))):
            roles[column] = kind
    return _completed(block, roles, values)


def roles_long(block: Block, time: int | None, labels: int | None, hints: Hints) -> Roles | None:
    """One column names the genes, again for each sample. None if the table is not like that."""
    keys = [c for c in (time, *block.having(Role.SAMPLE)) if c is not None]
    named = [c for c in block.numeric if block.roles[c] is Role.VALUE or plain(block.headings[c]) == "mean"]
    if not (keys := keys or ([labels] if labels is not None and named else [])):
        return None
    others = [c for c in block.numeric if block.roles[c] is None and block.headings[c] and c != labels]
    names = [c for c in block.having(Role.GENE, Role.SYMBOL) if c not in keys]
    names = [c for c in names if c in block.textual or (block.whole[c] and block.has_levels(c) and named)]
    sure = any(block.is_stated(column) or says(SYMBOL, block.headings[column]) for column in names)
    design = (c in (*keys, *named) or block.has_levels(c) or block.counts_rows(c) for c in block.numeric)
    measured = any(map(block.is_sure, named)) or (bool(named) and not others and all(design))
    names = [column for column in names if sure or len(set(block.words(column))) < len(block.body)]
    if not names and measured and len(others) < 4:
        names = [c for c in block.textual if block.roles[c] is None and block.has_levels(c) and c not in keys]
        # A column that never changes names the one gene, unless a column of numbers could name several.
        spanning = [c for c in (*names, *others) if _spans(block, c, block.words(keys[0]))]
        names = [c for c in spanning if c in names or (names and block.whole[c])] if spanning else names[:1]
        if len({tuple(pd.factorize(np.array(block.words(column)))[0]) for column in names}) > 1:
            options = advice(Role.GENE, *(titles := list(map(block.title, names))))
            raise InputError(f"{block.grid.name}: the genes could be in {quoted(titles)}. Pass {options}.")
        if not names and not others and plain(block.headings[named[0]]) == "value":
            raise InputError(f'{block.grid.name} has times and values, but no genes. Add a column "gene".')
    if not names or not (sure or measured or len(others) == 1 or (named and len(others) < 4)):
        return None
    values, (roles, genes) = value_columns(block, named, others, hints), _with_genes(block, names, hints)
    closed = any(map(block.is_stated, values)) and any(map(block.is_stated, names))
    for column in block.headings.keys() - {*names, *values}:
        heading, kind = block.headings[column], block.roles[column]
        if kind in (None, Role.REPLICATE) and (kind is None or says(WELL, heading)):
            spans = _spans(block, column, genes) and (column in block.textual or block.has_levels(column))
            roles[column] = kind if column in keys or (spans and not closed) else Role.SKIP
        # A column headed t is a statistic, unless it is laid out as times are.
        elif kind in (Role.TIME, Role.SAMPLE, *_DESIGN) and (column == time or heading != "t"):
            roles[column] = kind
        if re.fullmatch("(time )?units?", plain(heading)):
            roles[column] = None
    return _completed(block, roles, values, keys[0])


def _completed(block: Block, roles: Roles, values: list[int], labels: int | None = None) -> Roles:
    """With the values and the labels, and with the user's word over ours."""
    if not values:
        raise InputError(f"{block.grid.name} has no column of expression values. {LAYOUTS}")
    if labels is not None and not roles[labels] and (labels in block.numeric or not block.has_levels(labels)):
        roles[labels] = Role.SAMPLE
    stated = {c: kind for c, kind in block.roles.items() if block.is_stated(c) and kind is not Role.GENE}
    return roles | stated | dict.fromkeys(values, Role.VALUE)


def _with_genes(block: Block, names: list[int], hints: Hints) -> tuple[Roles, list[str]]:
    """Of the columns that name genes, one identifies them and one may give symbols. The rest are skipped."""
    distinct = {column: set(block.words(column)) - {"", "---"} for column in names}
    symbols = [c for c in names if c in block.textual and says(SYMBOL, block.headings[c])]
    symbols = block.having(Role.SYMBOL) or symbols[::-1]

    def merit(column: int) -> tuple[int, ...]:
        kind, heading = block.roles[column], block.headings[column]
        sound = len(distinct[column]) == max(map(len, distinct.values()))
        return (
            block.is_stated(column) * (1 if kind is Role.GENE else -1),
            not says(INDEX, heading) and (kind is Role.GENE or not block.counts_rows(column)),
            not distinct[column].isdisjoint(hints.genes or ()) and column not in symbols,
            kind is Role.GENE
            or (column in block.textual and (not heading or column < min(symbols, default=0))),
            sound or (column == names[0] and not symbols),
            column not in symbols,
            column in block.textual,
        )

    gene = max(names, key=merit)
    roles: Roles = dict.fromkeys(block.headings, Role.SKIP)
    roles |= dict.fromkeys([column for column in symbols if column != gene][:1], Role.SYMBOL)
    return roles | {gene: Role.GENE}, block.words(gene)


def _spans(block: Block, column: int, keys: list[str]) -> bool:
    """Whether most `keys` come with several of the column's levels, and most levels with several keys."""
    cells = block.words(column)
    pairs, count = len(set(zip(keys, cells, strict=True))), len(set(keys))
    if count == 1:
        return 1 < pairs <= max(2, len(cells) / 2)
    return pairs >= 1.25 * count and pairs >= 1.5 * len(set(cells))


def _crossed(block: Block, column: int, time: int) -> bool:
    """Whether each of the column's few levels comes equally often at each time, but perhaps the first."""
    if not block.has_levels(column):
        return False
    counts = pd.crosstab(np.array(block.words(column)), np.array(block.words(time))).to_numpy()
    even = (counts[:, 1:] == counts[:, -1:]).all() and (counts[:, -1] > 0).sum() > 1
    return bool(even and len(counts) <= 12 and counts.shape[1] > 2)
