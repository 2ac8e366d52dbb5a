"""The Gene Expression Omnibus's formats: series matrix, and SOFT for a data set or a series."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from grnopt.data.wording import quoted
from grnopt.errors import InputError
from grnopt.readers.block import Block
from grnopt.readers.delimited import delimited_grid
from grnopt.readers.headings import SYMBOL, Role, says
from grnopt.readers.melting import melted
from grnopt.readers.samples import Hints
from grnopt.readers.symbols import named
from grnopt.readers.table import Fact, Table, joined

# What is known of the samples: `facts[heading][accession]`.
Facts = defaultdict[str, dict[str, str]]
_ACCESSION = re.compile(r"GSM\d+")


def is_geo(lines: list[str]) -> bool:
    start = re.compile(r'"?(\^(DATABASE|DATASET|SERIES|SAMPLE|PLATFORM)|!(Series_|Sample_|series_matrix))')
    return any(map(start.match, lines[:5]))


def geo_table(name: str, lines: list[str], hints: Hints) -> Table:
    marks = [(at, line) for at, line in enumerate(lines) if line.lstrip('"').startswith(("!", "^", "#"))]
    facts: Facts = defaultdict(dict)
    _add_matrix_facts(facts, [line for _, line in marks if re.match(r'"?!Sample_.*\t', line)])
    spans = [span for span in _add_soft_facts(facts, marks, name) if span[2] - span[1] > 2]
    platforms = {
        owner: _symbols(lines[start + 1 : end]) for owner, start, end in spans if owner.startswith("GPL")
    }
    tables = [_values(name, lines, *span, hints) for span in spans if span[0] not in platforms]
    if not tables:
        raise InputError(
            f"{name} describes samples but holds no values, as is usual for sequencing. Download the table "
            "of counts from the series' supplementary files, and give its times with --samples."
        )
    platform = facts.pop("platform", {})
    used = sorted({platform[label] for table in tables for label in table.labels if label in platform})
    if len(used) > 1:
        if not all(map(platforms.get, used)):
            raise InputError(
                f"{name} has several platforms ({quoted(used)}). Download the series matrix of one."
            )
        # Their probes differ, whatever their numbers, so only symbols can join them.
        tables = [
            replace(t, genes=[platforms[platform[t.labels[0]]].get(g, "") for g in t.genes]) for t in tables
        ]
    table = tables[0] if len(tables) == 1 else joined(name, tables, hints.duplicates, hints.genes)
    if len(used) > 1:
        table = table.noted(f"its platforms ({quoted(used)}) were joined by gene symbol")
    elif platforms:
        table = named(table, platforms.get(used[0], {}) if used else next(iter(platforms.values())), hints)
    stated = hints.stated(facts, name)
    known = [
        Fact.of(
            heading,
            [cells.get(label, "") for label in table.labels],
            stated,
            Role.SAMPLE if heading.startswith(("title", "source")) else None,
        )
        for heading, cells in facts.items()
    ]
    return replace(table, facts=known, roles={}, notes=tuple(dict.fromkeys(table.notes)))


def _add_matrix_facts(facts: Facts, lines: list[str]) -> None:
    rows = [[cell.strip('" ') for cell in line.split("\t")] for line in lines]
    samples = next((row[1:] for row in rows if row[0] == "!Sample_geo_accession"), [])
    for key, *cells in rows:
        for sample, cell in zip(samples, cells, strict=False):
            _add_fact(facts, key, sample, cell)


def _add_fact(facts: Facts, key: str, sample: str, text: str) -> None:
    channel = " (second channel)" * key.endswith("ch2")
    if key in ("!Sample_title", "!Sample_platform_id") or key.startswith("!Sample_source_name"):
        facts[key.split("_")[1] + channel][sample] = text
    elif key.startswith("!Sample_characteristics") and ":" in text:
        heading, _, value = text.partition(":")
        facts[heading.strip() + channel][sample] = value.strip()


def _add_soft_facts(facts: Facts, marks: list[tuple[int, str]], name: str) -> list[tuple[str, int, int]]:
    """Returns each table: its sample or platform, if it has only one, and the lines that enclose it."""
    spans, sample, start = [], "", None
    subset: dict[str, str] = {}
    for at, line in marks:
        key, _, text = (part.strip('"\t ') for part in line.partition(" = "))
        if key.startswith("^"):
            sample, subset = text if key in ("^SAMPLE", "^PLATFORM") else "", {}
        elif key.startswith("!subset_"):
            subset[key.removeprefix("!subset_")] = text
            if {"type", "description", "sample_id"} <= subset.keys():
                facts[subset["type"]].update(
                    dict.fromkeys(_ACCESSION.findall(subset["sample_id"]), subset["description"])
                )
        elif _ACCESSION.fullmatch(key[1:]):
            facts["title"][key[1:]] = re.sub(r"^Value for GSM\d+: |; src:.*", "", text)
        elif key.endswith("_table_begin"):
            start = at
        elif key.endswith("_table_end") and start is not None:
            spans.append((sample, start, at))
            start = None
        elif sample:
            _add_fact(facts, key, sample, text)
    if start is not None:
        raise InputError(f"{name} ends in the middle of its table. Download it again.")
    return spans


def _symbols(lines: list[str]) -> dict[str, str]:
    rows = [line.split("\t") for line in lines]
    column = next((c for c, heading in enumerate(rows[0]) if says(SYMBOL, heading)), None)
    return {} if column is None else {row[0]: row[column].strip() for row in rows[1:] if len(row) > column}


def _values(name: str, lines: list[str], sample: str, start: int, end: int, hints: Hints) -> Table:
    grid = delimited_grid(name, lines[start + 1 : end])
    grid = replace(grid, lines=grid.lines + start + 1)
    headings = [
        sample if text.upper() == "VALUE" else text for text in grid.words(0, np.arange(grid.text.shape[1]))
    ]
    kinds = {"IDENTIFIER": Role.SYMBOL} | dict.fromkeys(filter(_ACCESSION.fullmatch, headings), Role.VALUE)
    roles = {column: kinds.get(text, Role.SKIP) for column, text in enumerate(headings)} | {0: Role.GENE}
    if Role.VALUE not in roles.values():
        roles |= {column: Role.VALUE for column in roles if roles[column] is Role.SKIP}
    return melted(Block(grid, 0, dict(enumerate(headings)), [], np.arange(1, len(grid.lines))), roles, hints)
