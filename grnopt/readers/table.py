"""Values by sample and gene, whatever the layout that they came in."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from grnopt.data.wording import counted, quoted
from grnopt.errors import InputError
from grnopt.readers.limits import require_size

Duplicates = Literal["mean", "first"]
_MONTH = r"(jan|feb|m[aä]r|mrz|apr|ma[yi]|jun|jul|aug|sept?|o[ck]t|nov|de[cz])\.?"
DATE = re.compile(
    rf"\d\d?[-/. ]+{_MONTH}([-/ ]\d+)?|(?!oct)(?=...[- ]\d\d$){_MONTH}[- ]\d\d|oct-0\d"
    r"|\d{4}-\d\d-\d\d( [\d:]+)?|\d\d?([/.])\d\d?[/.](\d\d)?\d\d",
    re.I,
)


@dataclass(frozen=True, eq=False)
class Table:
    """`values[sample, gene]` from the source called `name`.

    Each sample has a label (perhaps empty), and an entry in each of the `facts`: the other headed columns
    that describe samples. `gene_lines` and `sample_lines` give the number of each one's row or column in
    the file, or in the sample `sheet` if the facts came from one. `cycles` is true for PCR cycle numbers.
    """

    name: str
    layout: Literal["genes in rows", "genes in columns", "tidy", "AnnData", "array"]
    genes: list[str]
    values: np.ndarray
    labels: list[str]
    facts: list[tuple[str, list[str]]] = field(default_factory=list)
    gene_lines: np.ndarray | None = None
    sample_lines: np.ndarray | None = None
    notes: tuple[str, ...] = ()
    cycles: bool = False
    sheet: str | None = None

    def __post_init__(self) -> None:
        require_size(self.name, genes=len(self.genes), samples=len(self.labels))

    def noted(self, *notes: str) -> "Table":
        return replace(self, notes=self.notes + notes)

    def describing(self, names: Collection[str]) -> "Table":
        """With these columns as facts, and not as genes."""
        kept = [at for at, gene in enumerate(self.genes) if gene not in names]
        facts = [(g, list(map(str, self.values[:, at]))) for at, g in enumerate(self.genes) if g in names]
        genes = [self.genes[at] for at in kept]
        return (
            replace(self, genes=genes, values=self.values[:, kept], facts=self.facts + facts)
            if facts
            else self
        )

    def with_samples(self, samples: np.ndarray) -> "Table":
        return replace(
            self,
            values=self.values[samples],
            labels=[self.labels[sample] for sample in samples],
            facts=[(heading, [cells[sample] for sample in samples]) for heading, cells in self.facts],
            sample_lines=None if self.sample_lines is None else self.sample_lines[samples],
        )

    def sample_place(self, sample: int) -> str:
        if self.sample_lines is None:
            return f"{self.name}, sample {sample + 1}"
        line = "column" if self.layout == "genes in rows" and not self.sheet else "row"
        return f"{self.sheet or self.name}, {line} {self.sample_lines[sample]}"

    def gene_place(self, gene: int) -> str:
        if self.gene_lines is None:
            return f"position {gene + 1}"
        return f"{'column' if self.layout == 'genes in columns' else 'row'} {self.gene_lines[gene]}"

    def with_distinct_genes(self, duplicates: Duplicates | None, wanted: Collection[str] | None) -> "Table":
        """Each gene once. Faults in the names of genes that are not `wanted` do not matter."""
        codes, names = pd.factorize(np.array(self.genes, dtype=object))
        first = np.unique(codes, return_index=True)[1]
        repeats = np.bincount(codes) > 1
        named = names != ""
        dates = _dates(names)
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
        repeated = [name for name in names[repeats & named] if wanted is None or name in wanted]
        if repeated and not duplicates:
            once, twice = np.flatnonzero(codes == codes[self.genes.index(repeated[0])])[:2]
            extra = len(codes) - len(names)
            others = (
                f" In all there are {extra:,} repeats, of {quoted(repeated, 8)}." if len(repeated) > 1 else ""
            )
            raise InputError(
                f'{self.name}, {self.gene_place(twice)}: gene "{repeated[0]}" is also in '
                f"{self.gene_place(once)}.{others} Remove the repeats, or pass --duplicates mean or "
                "--duplicates first."
            )
        notes = [f"gene names that look like dates: {quoted(dates)}"] if dates else []
        if named.all() and not repeats.any():
            return self.noted(*notes)
        if repeated:
            notes.append(
                f"took the {duplicates} of {counted(len(repeated), 'repeated gene')}: {quoted(repeated)}"
            )
        if not named.all():
            notes.append(f"left out {counted(self.genes.count(''), 'gene')} with no name")
        values = self.values[:, first]
        if duplicates == "mean":
            values = pd.DataFrame(self.values.T).groupby(codes).mean().to_numpy().T
        return replace(self, genes=list(names[named]), values=values[:, named], gene_lines=None).noted(*notes)


def _dates(names: Sequence[str] | np.ndarray) -> list[str]:
    """Names such as 2-Sep, and the day numbers that a spreadsheet shows for them among real names."""
    numbers = [name for name in names if name.isdecimal()]
    days = [name for name in numbers if len(name) == 5 and 36_000 < int(name) < 50_000]
    dates = [name for name in names if DATE.fullmatch(name)]
    return dates + (days if len(days) == len(numbers) and 2 * len(days) < len(names) else [])
