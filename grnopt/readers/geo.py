"""The Gene Expression Omnibus's formats: series matrix, and SOFT for a data set or a series."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from grnopt.errors import InputError
from grnopt.readers.block import Block
from grnopt.readers.delimited import delimited_grid
from grnopt.readers.grid import Grid
from grnopt.readers.layouts import Hints
from grnopt.readers.table import Table
from grnopt.readers.wide import genes_in_rows

# What is known of the samples: `facts[heading][accession]`.
Facts = defaultdict[str, dict[str, str]]
_ACCESSION = re.compile(r"GSM\d+")


def is_geo(lines: list[str]) -> bool:
    starts = (
        "^DATABASE",
        "^DATASET",
        "^SERIES",
        "^SAMPLE",
        "^PLATFORM",
        "!Series_",
        "!Sample_",
        "!series_matrix",
    )
    return any(line.lstrip('"').startswith(starts) for line in lines[:5])


def geo_table(name: str, lines: list[str], hints: Hints) -> Table:
    marks = [(at, line) for at, line in enumerate(lines) if line.lstrip('"').startswith(("!", "^", "#"))]
    facts: Facts = defaultdict(dict)
    _add_matrix_facts(
        facts, [line for _, line in marks if line.lstrip('"').startswith("!Sample_") and "\t" in line]
    )
    spans = _add_soft_facts(facts, marks, name)
    if not spans or all(end - start < 3 for _, start, end in spans):
        raise InputError(
            f"{name} describes samples but holds no values, as is usual for sequencing. Download the table "
            "of counts from the series' supplementary files, and give its times with --samples."
        )
    tables = [_values(name, lines, *span, hints) for span in spans if span[2] - span[1] > 2]
    table = tables[0] if len(tables) == 1 else _joined(tables)
    known = [(heading, [cells.get(label, "") for label in table.labels]) for heading, cells in facts.items()]
    return replace(table, facts=known)


def _add_matrix_facts(facts: Facts, lines: list[str]) -> None:
    rows = [[cell.strip('" ') for cell in line.split("\t")] for line in lines]
    samples = next((row[1:] for row in rows if row[0] == "!Sample_geo_accession"), [])
    for key, *cells in rows:
        for sample, cell in zip(samples, cells, strict=False):
            _add_fact(facts, key, sample, cell)


def _add_fact(facts: Facts, key: str, sample: str, text: str) -> None:
    if key == "!Sample_title":
        facts["title"][sample] = text
    elif key.startswith("!Sample_source_name"):
        facts["description"].setdefault(sample, text)
    elif key.startswith("!Sample_characteristics") and ":" in text:
        heading, _, value = text.partition(":")
        channel = "" if key.endswith("1") else ", channel 2"
        facts[heading.strip() + channel][sample] = value.strip()


def _add_soft_facts(facts: Facts, marks: list[tuple[int, str]], name: str) -> list[tuple[str, int, int]]:
    """Returns each table of values: its sample, if it has only one, and the lines that enclose it."""
    spans, sample, start = [], "", None
    subset: dict[str, str] = {}
    for at, line in marks:
        key, _, text = (part.strip('"\t ') for part in line.partition(" = "))
        if key.startswith("^"):
            sample, subset = text if key == "^SAMPLE" else "", {}
        elif key.startswith("!subset_"):
            subset[key.removeprefix("!subset_")] = text
            if {"type", "description", "sample_id"} <= subset.keys():
                facts[subset["type"]].update(
                    dict.fromkeys(_ACCESSION.findall(subset["sample_id"]), subset["description"])
                )
        elif _ACCESSION.fullmatch(key[1:]):
            facts["title"][key[1:]] = re.sub(r"^Value for GSM\d+: |; src:.*", "", text)
        elif key.endswith("_table_begin") and not key.startswith("!platform"):
            start = at
        elif key.endswith("_table_end") and start is not None:
            spans.append((sample, start, at))
            start = None
        elif sample:
            _add_fact(facts, key, sample, text)
    if start is not None:
        raise InputError(f"{name} ends in the middle of its table. Download it again.")
    return spans


def _values(name: str, lines: list[str], sample: str, start: int, end: int, hints: Hints) -> Table:
    grid: Grid = delimited_grid(name, lines[start + 1 : end])
    grid = replace(grid, lines=grid.lines + start + 1)
    headings = dict(enumerate(grid.words(0, np.arange(grid.text.shape[1]))))
    if sample:
        headings = {0: "ID_REF"} | {
            column: sample for column, text in headings.items() if text.upper() == "VALUE"
        }
    kept = {
        c: text
        for c, text in headings.items()
        if c == 0 or text in ("IDENTIFIER", sample) or _ACCESSION.fullmatch(text)
    }
    block = Block(grid, 0, kept if len(kept) > 1 else headings, [], np.arange(1, len(grid.lines)))
    return genes_in_rows(block, hints.genes, hints.merges)


def _joined(tables: list[Table]) -> Table:
    distinct = [table.with_distinct_genes(None, None) for table in tables]
    values = pd.concat([pd.DataFrame(table.values, table.labels, table.genes) for table in distinct])
    return Table(tables[0].name, "genes in rows", list(values.columns), values.to_numpy(), list(values.index))
