"""Values by sample and gene, whatever the layout that they came in."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, cast

import numpy as np
import pandas as pd

from grnopt.data.wording import counted, quoted
from grnopt.errors import InputError
from grnopt.readers.headings import Role, role
from grnopt.readers.limits import require_size

Duplicates = Literal["mean", "first"]
HEADER = "the header"
WIDE, ACROSS, TIDY = "genes in rows", "genes in columns", "tidy"
_MONTH = r"(jan|feb|m[aä]r|mrz|apr|ma[yi]|jun|jul|aug|sept?|o[ck]t|nov|de[cz])\.?"
DATE = re.compile(
    rf"\d\d?[-/. ]+{_MONTH}([-/ ]\d+)?|(?!oct)(?=...[- ]\d\d$){_MONTH}[- ]\d\d|oct-0\d"
    r"|\d{4}-\d\d-\d\d( [\d:]+)?|\d\d?([/.])\d\d?[/.](\d\d)?\d\d",
    re.I,
)


@dataclass(frozen=True, eq=False)
class Fact:
    """A column or header row that describes the samples, with a cell of text for each.

    Its `role` is None until its cells show one, and `stated` is true if the user gave it.
    """

    heading: str
    cells: np.ndarray
    role: Role | None
    stated: bool = False

    @classmethod
    def of(cls, heading: str, cells: Any, stated: Mapping[str, Role], kind: Role | None = None) -> "Fact":
        kind = stated.get(heading) or kind or role(heading)
        kind = None if kind in (Role.GENE, Role.VALUE) else kind
        return cls(heading, np.array(cells, object), kind, heading in stated)

    def at(self, samples: np.ndarray) -> "Fact":
        return replace(self, cells=self.cells[samples])


@dataclass(frozen=True, eq=False)
class Table:
    """`values[row, gene]` from the source called `name`, which is a sparse matrix for many single cells.

    Each sample has its row among `rows`, its place in the file or the `sheet` among `places`, a label
    (perhaps empty), the number of single `cells` that it is the mean of (or 0), and a cell in each of the
    `facts`. `roles` are those of the columns, by heading. `measure` is what is known of the values: "levels",
    one of `scales.DOUBTS`, or "". `log1p` is the base of a log(1 + level) that is to be undone.
    """

    name: str
    layout: str
    genes: list[str]
    values: Any
    rows: np.ndarray
    places: np.ndarray
    labels: np.ndarray
    cells: np.ndarray
    facts: Sequence[Fact] = ()
    roles: Mapping[str, Role] = field(default_factory=dict)
    gene_places: Sequence[str] = ()
    symbols: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    measure: str = ""
    sheet: str | None = None
    log1p: float | None = None

    @classmethod
    def of(cls, name: str, layout: str, genes: list[str], values: Any, labels: Any, **rest: Any) -> "Table":
        """With one sample for each row of `values`."""
        require_size(name, genes=len(genes))
        places = rest.pop("places", None) or [f"{name}, sample {row + 1}" for row in range(len(labels))]
        arrays = np.arange(len(labels)), np.array(places, object), np.array(labels, object)
        return cls(name, layout, genes, values, *arrays, np.zeros(len(labels), int), **rest)

    def noted(self, *notes: str) -> "Table":
        return replace(self, notes=self.notes + notes)

    def having(self, *roles: Role | None) -> list[Fact]:
        """The facts of these roles, in the order of the roles."""
        return [fact for kind in roles for fact in self.facts if fact.role is kind]

    def at(self, samples: np.ndarray) -> "Table":
        arrays = {name: getattr(self, name)[samples] for name in ("rows", "places", "labels", "cells")}
        return replace(self, facts=[fact.at(samples) for fact in self.facts], **arrays)

    def sample(self, at: int) -> str:
        return self.places[at] + f' (sample "{self.labels[at]}")' * bool(self.labels[at])

    def gene_place(self, gene: int) -> str:
        return self.gene_places[gene] if self.gene_places else f"position {gene + 1}"

    def summary(self) -> str:
        """How the source was read: its layout, each column's role, and the notes."""
        groups = {kind: [name for name, has in self.roles.items() if has is kind] for kind in Role}
        parts = [f"{k} = {quoted(groups[k], 3 if k is Role.VALUE else 12)}" for k in Role if groups[k]]
        return f"{self.name}: {'; '.join((self.layout, *parts, *self.notes))}."

    def with_distinct_genes(self, duplicates: Duplicates | None, wanted: Collection[str] | None) -> "Table":
        """Each gene once. Faults in the names of genes that are not `wanted` do not matter."""
        codes, names = pd.factorize(np.array(self.genes, dtype=object))
        repeats, named, dates = np.bincount(codes) > 1, names != "", _dates(names)
        repeated = list(names[repeats & named])
        if wanted is not None:
            repeated = [name for name in repeated if name in wanted or self.symbols.get(name) in wanted]
        if wanted is None and dates and not duplicates:
            raise InputError(
                f"{self.name}, {self.gene_place(self.genes.index(dates[0]))}: a spreadsheet has turned gene "
                f"names into dates: {quoted(dates)}. Restore them (SEPT2 becomes 2-Sep) in a column "
                "formatted as text, or pass --duplicates mean or first to go on with these names."
            )
        if wanted is None and not named.all() and not duplicates:
            raise InputError(
                f"{self.name}, {self.gene_place(self.genes.index(''))} has values but no gene name. Name it, "
                "or pass --duplicates mean or first, which leave out what has no name."
            )
        if repeated and not duplicates:
            once, twice = np.flatnonzero(codes == codes[self.genes.index(repeated[0])])[:2]
            others = f" In all there are {len(codes) - len(names):,} repeats, of {quoted(repeated, 8)}."
            raise InputError(
                f'{self.name}, {self.gene_place(twice)}: gene "{repeated[0]}" is also in '
                f"{self.gene_place(once)}.{others * (len(repeated) > 1)} Remove the repeats, or pass "
                "--duplicates mean or --duplicates first."
            )
        lists = {"gene names that look like dates": dates, f"took the {duplicates} of the repeated": repeated}
        notes = [f"{what}: {quoted(items)}" for what, items in lists.items() if items]
        notes += [] if named.all() else [f"left out {counted(self.genes.count(''), 'gene')} with no name"]
        if named.all() and not repeats.any():
            return self.noted(*notes)
        rows = pd.DataFrame(self.values.T).groupby(codes)
        values = (rows.mean() if duplicates == "mean" else rows.head(1)).to_numpy()[named].T
        return replace(self, genes=list(names[named]), values=values, gene_places=()).noted(*notes)


def joined(
    name: str, tables: Sequence[Table], duplicates: Duplicates | None, wanted: Collection[str] | None
) -> Table:
    """The samples of all the tables, over all their genes."""
    tables = [table.with_distinct_genes(duplicates, wanted) for table in tables]
    genes, facts = all_genes(tables), {fact.heading: fact for table in tables for fact in table.facts}
    cells = pd.concat([pd.DataFrame({f.heading: f.cells for f in t.facts}, t.rows) for t in tables])
    known = {key: np.concatenate([getattr(t, key) for t in tables]) for key in ("places", "labels", "cells")}
    return replace(
        replace(tables[0], name=name, genes=genes, values=aligned(tables, genes), rows=np.arange(len(cells))),
        facts=[replace(fact, cells=cells[key].fillna("").to_numpy(object)) for key, fact in facts.items()],
        symbols={gene: symbol for table in tables for gene, symbol in table.symbols.items()},
        gene_places=(),
        **cast(dict[str, Any], known),
    )


def all_genes(tables: Sequence[Table]) -> list[str]:
    genes = dict.fromkeys(tables[0].genes)
    for table in (table for table in tables[1:] if table.genes != tables[0].genes):
        own = set(table.genes)
        spellings = {gene.casefold(): gene for gene in genes if gene not in own}
        for gene in table.genes:
            if gene not in genes and gene.casefold() in spellings:
                raise InputError(
                    f'{table.name} has the gene "{gene}", and an earlier table has '
                    f'"{spellings[gene.casefold()]}". Spell it the same in both.'
                )
        if own.isdisjoint(genes):
            raise InputError(
                f"{table.name} ({quoted(table.genes, 3)}) shares no gene with {tables[0].name} "
                f"({quoted(tables[0].genes, 3)}). Use the same names in all files."
            )
        genes.update(dict.fromkeys(table.genes))
    return list(genes)


def aligned(tables: Sequence[Table], genes: list[str]) -> np.ndarray:
    """All the tables' `values[sample, gene]`, with NaN for the genes that a table lacks."""
    require_size("The data", genes=len(genes), samples=sum(len(table.rows) for table in tables))
    frames = (pd.DataFrame(table.values[table.rows], columns=table.genes) for table in tables)
    return np.vstack([frame.reindex(columns=genes).to_numpy() for frame in frames])


def _dates(names: Sequence[str] | np.ndarray) -> list[str]:
    """Names such as 2-Sep, and the day numbers that a spreadsheet shows for them among real names."""
    numbers = [name for name in names if name.isdecimal()]
    days = [name for name in numbers if len(name) == 5 and 36_000 < int(name) < 50_000]
    dates = [name for name in names if DATE.fullmatch(name)]
    return dates + (days if len(days) == len(numbers) and 2 * len(days) < len(names) else [])
