"""The Gene Expression Omnibus's formats: series matrix, and SOFT for a data set or a series."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from grnopt.data.wording import quoted
from grnopt.errors import InputError
from grnopt.readers.block import Block
from grnopt.readers.delimited import delimited_grid
from grnopt.readers.files import File
from grnopt.readers.headings import SYMBOL, Role, says
from grnopt.readers.melting import melted
from grnopt.readers.samples import Hints
from grnopt.readers.symbols import named
from grnopt.readers.table import Fact, Table, joined

_START = re.compile(r'"?(\^(DATABASE|DATASET|SERIES|SAMPLE|PLATFORM)|!(Series_|Sample_|series_matrix))')
_ACCESSION = re.compile(r"GSM\d+")
_FACT = re.compile(r"!Sample_(title|platform|source|characteristics)")


def is_geo(file: File) -> bool:
    return any(map(_START.match, file.lines[:5]))


def geo_table(file: File, hints: Hints) -> Table:
    facts, spans = _outline(file)
    symbols = {owner: _symbols(file.lines[span]) for owner, span in spans if owner.startswith("GPL")}
    tables = [_values(file, owner, span, hints) for owner, span in spans if owner not in symbols]
    if not tables:
        raise InputError(
            f"{file.name} describes samples but holds no values, as is usual for sequencing. Download the "
            "table of counts from the series' supplementary files, and give its times with --samples."
        )
    platform = facts.pop("platform", {})
    used = [platform.get(table.labels[0], next(iter(symbols), "")) for table in tables]
    if len(names := sorted(set(used))) > 1:
        if not all(map(symbols.get, used)):
            raise InputError(f"{file.name} has several platforms ({quoted(names)}). Download one's matrix.")
        # Their probes differ, whatever their numbers, so only symbols can join them.
        for at, table in enumerate(tables):
            table = table.noted(f"its platforms ({quoted(names)}) were joined by gene symbol")
            tables[at] = replace(table, genes=[symbols[used[at]].get(gene, "") for gene in table.genes])
    table = tables[0] if len(tables) == 1 else joined(file.name, tables, hints.duplicates, hints.genes)
    if len(names) == 1 and symbols:
        table = named(table, symbols.get(used[0], {}), hints)
    stated, columns = hints.stated(facts, file.name), pd.DataFrame(facts, table.labels).fillna("")
    kinds = {heading: Role.SAMPLE for heading in facts if heading.startswith(("title", "source"))}
    known = [Fact.of(heading, columns[heading], stated, kinds.get(heading)) for heading in facts]
    return replace(table, facts=known, roles={})


def _outline(file: File) -> tuple[dict[str, dict[str, str]], list[tuple[str, slice]]]:
    """`facts[heading][accession]`; and each table's lines, with the sample or platform that it is about."""
    facts, spans, owner, start = defaultdict[str, dict[str, str]](dict), [], "", 0
    # A series matrix has a cell for each sample where SOFT has an entry.
    row = next((line for line in file.lines if line.lstrip('"').startswith("!Sample_geo_accession\t")), "")
    samples, entry = _ACCESSION.findall(row), dict[str, str]()
    for at, line in enumerate(file.lines):
        if not line.lstrip('"').startswith(("!", "^", "#")):
            continue
        key, *cells = (cell.strip('"\t ') for cell in (line.split("\t") if row else line.split(" = ", 1)))
        entry = {} if key.startswith("^") else entry
        entry[key] = text = "".join(cells[:1])
        if key.startswith("^"):
            owner = text if key in ("^SAMPLE", "^PLATFORM") else ""
        elif key.startswith("!subset_") and {"!subset_type", "!subset_description"} <= entry.keys():
            members = _ACCESSION.findall(entry.get("!subset_sample_id", ""))
            facts[entry["!subset_type"]] |= dict.fromkeys(members, entry["!subset_description"])
        elif _ACCESSION.fullmatch(key[1:]):
            facts["title"][key[1:]] = re.sub(r"^Value for GSM\d+: |; src:.*", "", text)
        elif key.rstrip().endswith(("_table_begin", "_table_end")):
            spans += [(owner, slice(start, at))] * (0 < start < at - 1)
            start = 0 if "_table_end" in key else at + 1
        elif kind := _FACT.match(key):
            for sample, cell in zip(samples or [owner], cells, strict=False):
                heading, _, value = cell.partition(":")
                if kind[1] != "characteristics" or ":" not in cell:
                    heading, value = kind[1], cell
                known = facts[heading.strip() + " (second channel)" * key.endswith("ch2")]
                known[sample] = f"{known.get(sample, '')} {value.strip()}".strip()
    if start:
        raise InputError(f"{file.name} ends in the middle of its table. Download it again.")
    return facts, spans


def _symbols(lines: list[str]) -> dict[str, str]:
    rows = [line.split("\t") for line in lines]
    column = next((c for c, heading in enumerate(rows[0]) if says(SYMBOL, heading)), None)
    return {} if column is None else {row[0]: row[column].strip() for row in rows[1:] if len(row) > column}


def _values(file: File, sample: str, span: slice, hints: Hints) -> Table:
    grid = delimited_grid(file.name, file.lines[span])
    grid = replace(grid, lines=grid.lines + span.start)
    headings = [sample if text.upper() == "VALUE" else text for text in grid.row(0)]
    kinds = {"IDENTIFIER": Role.SYMBOL} | dict.fromkeys(filter(_ACCESSION.fullmatch, headings), Role.VALUE)
    other = Role.SKIP if len(kinds) > 1 else Role.VALUE
    roles = {column: kinds.get(text, other) for column, text in enumerate(headings)} | {0: Role.GENE}
    return melted(Block(grid, 0, dict(enumerate(headings)), [], np.arange(1, len(grid.lines))), roles, hints)
