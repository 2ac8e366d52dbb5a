"""Which columns hold the values, where a table also has their statistics or several measures."""

import re
from collections import defaultdict
from os.path import commonprefix

import numpy as np

from grnopt.data.wording import quoted
from grnopt.errors import InputError
from grnopt.readers.block import Block
from grnopt.readers.columns import advice
from grnopt.readers.grid import NUMBER
from grnopt.readers.headings import CYCLES, MEAN, MEASURE, SPREAD, SUMMARY, TEST, Role, could_be_gene, plain
from grnopt.readers.labels import REPLICATE
from grnopt.readers.samples import Hints

_COUNTS = re.compile(r"(?<!norm )(?<!ed )(?<!log )(?<!log2 )\b(est counts|expected count|counts?|reads)\b")
_LOGS = re.compile(r"\b(r?log|log ?(2|10|1p)|vst|lfc)(cpm|tpm|fc|fold)?\b")
_CENTRE = re.compile(rf"{MEAN.pattern}|\b(value|coef|signal)\b|{MEASURE.pattern}")
_LETTER = re.compile(r"\b[pt]\b")
_STATISTIC = re.compile("|".join(each.pattern for each in (MEAN, SPREAD, TEST, _LETTER)))
# What limma, edgeR, DESeq2 and JTK_CYCLE write beside their P values.
_RESULT = re.compile(r"[bftz]|per|lag|amp|ave expr.*|log ?cpm|.*\b(log ?2? ?)?(fc|fold change)\b.*")
_CT = re.compile(r"^[cс][tqpт]$")


def without_statistics(block: Block, columns: list[int]) -> list[int]:
    """Those that the user named, or all but P values and error bars. SD may be a gene, so needs its mean."""
    if stated := [column for column in block.having(Role.VALUE) if block.is_stated(column)]:
        return stated
    words = {column: plain(block.headings[column]) for column in columns}
    if not (marked := {c: each for c, each in words.items() if _STATISTIC.search(each)}):
        return columns
    stems = {_less(_CENTRE, each) for each in words.values()} - {""}
    # A lone p or t may be a treatment, except beside a heading that says what it estimates.
    estimates = {_less(_CENTRE, each) for each in words.values() if _CENTRE.search(each)} - {""}
    for column, each in marked.items():
        spread = SPREAD.search(each) and _less(SPREAD, each) in stems
        letter = _LETTER.search(each) and _less(_LETTER, each) in estimates
        if spread or letter or (TEST.search(each) and not could_be_gene(each)):
            del words[column]
    # The mean of replicates that are there themselves is no further sample.
    others = {word for each in words.values() if not MEAN.search(each) for word in each.split()}
    means = {c for c, each in words.items() if MEAN.search(each) and set(_less(MEAN, each).split()) <= others}
    return [column for column in words if column not in means] or list(words)


def _less(pattern: re.Pattern[str], words: str) -> str:
    return " ".join(pattern.sub("", words).split())


def of_one_measure(block: Block, values: list[int], hints: Hints) -> list[int]:
    """Of counts and FPKM side by side, those that the options call for. A sample's own file gives its TPM."""
    groups, words = defaultdict[str, list[int]](list), {c: plain(text) for c, text in block.headings.items()}
    samples = [column for column in values if not _RESULT.fullmatch(words[column])]
    # B and F are samples beside A, and fold changes give way only to more samples than they are.
    tested = any(map(TEST.search, words.values())) and "a" not in words.values()
    if tested and not block.is_stated(values[0] if values else block.corner):
        changes = [column for column in values if column not in samples and MEASURE.search(words[column])]
        values = samples if len(samples) > max(2, len(changes)) else sorted({*changes, *samples}) or values
    # STAR writes a column of counts for each strand, and no header.
    strands = block.head is None and SUMMARY.fullmatch(block.words(block.corner)[0])
    for column in values:
        found = MEASURE.search(words[column])
        groups[block.title(column) if strands else found[0] if found else ""].append(column)
    if len(groups) < 2 or block.is_stated(values[0]):
        return values
    listed = [g for g in groups.values() if hints.sheet and hints.sheet.names.issuperset(map(block.title, g))]
    counts = [group for name, group in groups.items() if hints.scale == "counts" and _COUNTS.search(name)]
    own = [groups["tpm"]] if "tpm" in groups and len(groups) == len(values) else []
    if len(chosen := listed or counts or own) == 1:
        return chosen[0]
    options = advice(Role.VALUE, *(_pattern(block, group) for group in groups.values()))
    raise InputError(f"{block.grid.name} gives each sample in several measures. Choose one: {options}.")


def value_columns(block: Block, named: list[int], others: list[int], hints: Hints) -> list[int]:
    """In a tidy table, the one of those `named` as values, or else of the `others`, or their replicates."""
    if stated := without_statistics(block, []):
        return stated
    words = {c: plain(block.headings[c]) for c in named if NUMBER in block.grid.kinds[block.body, c]}
    exact = [column for column in words if words[column] == "value"]
    copies = [column for column in others if REPLICATE.search(block.headings[column])]
    if not exact and len(copies) > 1 == len({REPLICATE.sub("", block.headings[c]) for c in copies}):
        return copies
    wanted = {"counts": _COUNTS, "ct": _CT, "log2": _CT}.get(hints.scale or "")
    chosen = [column for column in words if wanted and wanted.search(words[column])]
    # An instrument gives each well's value beside the mean of its replicates.
    single = [column for column in words if "mean" not in words[column]]
    varied = [c for c in others if not block.whole[c]] or [c for c in others if not block.has_levels(c)]
    columns = exact or chosen or single or list(words) or varied or others
    if len(titles := list(map(block.title, columns))) > 1:
        raise InputError(
            f"{block.grid.name} is a tidy table, whose values could be in {quoted(titles)}. Pass "
            f"{advice(Role.VALUE, *titles)}."
            + f" If each is a series, pass {advice(Role.VALUE, ','.join(titles))}."
            * (not words)
        )
    return columns


def measure_of(block: Block, values: list[int], numbers: np.ndarray, samples: bool) -> str:
    """What the headings, which may name `samples`, say of the values: "cycles", "logs", "counts" or ""."""
    headings = [block.headings[column] for column in values[:50]]
    words, every = list(map(plain, headings)), list(map(plain, block.headings.values()))
    # -ddCt and 2^-ddCt already rise with expression, and a sample's CT may be a circadian time or a control.
    rising = any(re.search(r"^-|\^|ct[\W_]*\d", heading, re.I) for heading in headings)
    as_high = np.mean((numbers > 12) & (numbers < 45)) > 0.5
    if all(map(CYCLES.search, words)) and not rising and (as_high or not samples):
        return "cycles"
    if words == ["value"] and as_high and any(map(CYCLES.search, every)):
        return "cycles"
    if all(map(_LOGS.search, words)):
        return "logs"
    return "counts" * bool(all(map(_COUNTS.search, words)) or ("geneid" in every and block.whole.all()))


def _pattern(block: Block, columns: list[int]) -> str:
    """What --columns needs to name just these."""
    titles = list(dict.fromkeys(map(block.title, columns)))
    start, end = commonprefix(titles), commonprefix([title[::-1] for title in titles])[::-1]  # noqa: RUF071
    alike = [c for c in block.headings if block.title(c).startswith(start) and block.title(c).endswith(end)]
    return f"{start}*{end}" if alike == columns and len(titles) > 1 else ",".join(titles)
