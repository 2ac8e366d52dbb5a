"""Lists of edges: networks, priors and gold standards."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from grnopt.errors import InputError
from grnopt.readers.files import Tabular, grid_of
from grnopt.readers.grid import EMPTY, NUMBER, Grid
from grnopt.readers.headings import plain

_HEADINGS = {
    "regulator": r"(regulators?|regulatory|tf|transcription factor|source|from|parent)"
    r"( (gene|name|id|symbol|node))*|(gene|node) ?[1a]|g i",
    "target": r"(targets?|regulated|tg|to|child)( (gene|name|id|symbol|node))*|(gene|node) ?[2b]|g j|gene",
    "sign": r"sign|type|effect|mode( of regulation)?|mor|regulation|interaction( type)?|direction",
    "probability": r"prob(ability)?|prior",
    "score": r"score|(edge ?)?weight|confidence|importance|value|edge|label|present|exists",
    "rule": r"rule|constraint|status",
}
_UNKNOWN = ("", "na", "nan", "?", "unknown")
_SIGN_WORDS = {
    1: "+ 1 +1 -> --> positive up activation activates activator induction induces",
    -1: "- − -1 -| --| negative down repression represses repressor inhibition inhibits",
    0: "0 +- -+ +/- dual both regulates",
}
_SIGNS = {word: sign for sign, words in _SIGN_WORDS.items() for word in words.split()}
_SIGNS |= dict.fromkeys(_UNKNOWN, 0)
_P_VALUE = re.compile("[pq] ?(val|adj|$)|fdr")
_RULES = {"required": "required", "known": "required", "forbidden": "forbidden"}
_EXAMPLE = "Give the columns regulator and target, and optionally sign, probability and rule."


def read_edges(source: Tabular) -> pd.DataFrame:
    """One row for each pair, with the columns regulator, target, sign, probability and rule.

    `sign` is 1, -1, or 0 for unknown. `probability` is 1 if not given, and 0 for an edge that is stated to
    be absent. `rule` is "required", "forbidden" or "".
    """
    numbered = isinstance(source, pd.DataFrame) and isinstance(source.columns, pd.RangeIndex)
    if isinstance(source, pd.DataFrame) and not any(source.index.names):
        source = source.reset_index(drop=True)
    grid = grid_of(source, "The edges")
    columns, rows = _columns(grid, int(numbered))
    names = {end: grid.words(rows, columns[end]) for end in ("regulator", "target")}
    for end, cells in names.items():
        if "" in cells:
            raise InputError(f"{grid.place(rows[cells.index('')])} has no {end}. Name it, or remove the row.")
    edges = pd.DataFrame(names, dtype=object).assign(sign=0, probability=1.0, rule="")
    if "sign" in columns:
        edges["sign"] = np.array(
            _looked_up(grid, rows, columns["sign"], _SIGNS, "sign (+, -, 1, -1 or 0)"), int
        )
    if "rule" in columns:
        rules = _RULES | dict.fromkeys(_UNKNOWN, "")
        edges["rule"] = _looked_up(grid, rows, columns["rule"], rules, "rule (required or forbidden)")
    if kind := next((kind for kind in ("probability", "score") if kind in columns), None):
        _add_weights(edges, grid, rows, columns[kind], kind)
    edges.loc[edges["rule"] == "forbidden", "probability"] = 0.0
    return _merged(edges, grid, rows)


def _columns(grid: Grid, start: int) -> tuple[dict[str, int], np.ndarray]:
    """Which column holds what, and the rows of edges."""
    filled = grid.kinds > EMPTY
    wide = np.flatnonzero(filled[start:].sum(axis=1) > 1) + start
    if not len(wide):
        raise InputError(f"{grid.name} is not a list of edges. {_EXAMPLE}")
    for head in wide[:20]:
        if (columns := _headed(grid, head)) is not None:
            return columns, np.arange(head + 1, len(filled))
    rows, used = np.arange(wide[0], len(filled)), np.flatnonzero(filled[wide].any(axis=0)).tolist()
    kinds = {column: _content(grid, rows, column) or _content(grid, rows[1:], column) for column in used[1:]}
    if (
        len(used) > 3
        and all((grid.kinds[rows[1:], column] == NUMBER).all() for column in used[1:])
        and kinds[used[1]]
    ):
        raise InputError(
            f"{grid.name} is a matrix, which does not say whether rows or columns regulate. {_EXAMPLE}"
        )
    # SIF files put the relation between the two genes.
    middle = len(used) > 2 and kinds[used[1]] == "sign" and kinds[used[2]] is None
    columns = {"regulator": used[0], "target": used[1 + middle]}
    for column in [used[1]] if middle else used[2:]:
        # Past the third column, large numbers are references, not scores.
        if column in used[1:3] or (kinds[column] and not (np.abs(grid.values[rows, column]) > 1).any()):
            columns.setdefault(kinds[column] or "sign", column)
    # A header in words of its own shows by what stands above the signs or numbers.
    if len(used) > 2 and kinds[used[2]] and _content(grid, rows[:1], used[2]) is None:
        rows = rows[1:]
    return columns, rows


def _headed(grid: Grid, head: int) -> dict[str, int] | None:
    headings = grid.words(head, np.arange(grid.text.shape[1]))
    body = np.arange(head + 1, len(grid.lines))
    columns: dict[str, int] = {}
    for column, heading in enumerate(headings):
        kind = next(
            (kind for kind, pattern in _HEADINGS.items() if re.fullmatch(pattern, plain(heading))), None
        )
        # Such a word may also head remarks, as "type" and "confidence" do.
        if kind in ("regulator", "target", plain(heading)) or (kind and _content(grid, body, column)):
            columns.setdefault(kind, column)
    if not {"regulator", "target"} <= columns.keys():
        return None
    ends = [columns["regulator"], columns["target"]]
    # Genes may be called Gene1 and Gene2.
    is_edge = any(
        heading and column > max(ends) and _content(grid, [head], column)
        for column, heading in enumerate(headings)
    )
    if is_edge or np.isin(grid.text[body[:1000]][:, ends].tolist(), grid.text[head, ends].tolist()).any():
        return None
    if (
        "sign" in columns
        and plain(headings[columns["sign"]]) != "sign"
        and _content(grid, body, columns["sign"]) == "score"
    ):
        columns.setdefault("score", columns.pop("sign"))
    one_more = len(columns) == 2 and len(headings) == 3 and max(ends) == 1
    if one_more and not _P_VALUE.match(plain(headings[2])) and (kind := _content(grid, body, 2)):
        columns[kind] = 2
    return columns


def _content(grid: Grid, rows: np.ndarray | list[int], column: int) -> str | None:
    """What a column holds, judged by most of its cells, so that a slip is reported and not passed over."""
    cells = [cell.casefold() for cell in grid.words(rows[:5000], column)]
    numbers = grid.kinds[rows[:5000], column] == NUMBER
    signs = sum(
        cell in _SIGNS and cell not in _UNKNOWN and not number
        for cell, number in zip(cells, numbers, strict=True)
    )
    rules = sum(cell in _RULES for cell in cells)
    if 2 * (signs + rules + numbers.sum()) <= sum(cell not in _UNKNOWN for cell in cells):
        return None
    return "sign" if signs else "score" if numbers.any() else "rule"


def _looked_up(
    grid: Grid, rows: np.ndarray, column: int, meanings: Mapping[str, object], what: str
) -> list[object]:
    cells = [cell.casefold().removesuffix(".0") for cell in grid.words(rows, column)]
    for row, cell in zip(rows, cells, strict=True):
        if cell not in meanings:
            raise InputError(
                f'{grid.place(row, column)}: "{cell}" is not a {what}. Correct it, or leave it empty.'
            )
    return [meanings[cell] for cell in cells]


def _add_weights(edges: pd.DataFrame, grid: Grid, rows: np.ndarray, column: int, kind: str) -> None:
    rules = np.array([_RULES.get(cell.casefold(), "") for cell in grid.words(rows, column)], dtype=object)
    edges["rule"] = np.where(rules == "", edges["rule"], rules)
    given = (rules == "") & (grid.kinds[rows, column] > EMPTY)
    weights = np.full(len(rows), np.nan)
    weights[given] = grid.numbers(rows[given], [column])[:, 0]
    outside = (weights < 0) | (weights > 1)
    if kind == "probability" and outside.any():
        place = grid.place(rows[outside.argmax()], column)
        raise InputError(
            f"{place}: a probability is between 0 and 1, not {weights[outside][0]:g}. Correct it."
        )
    if (weights < 0).any() and not edges["sign"].any():
        edges["sign"] = np.sign(np.nan_to_num(weights)).astype(int)
    edges["probability"] = np.nan_to_num(np.abs(weights) / np.nanmax(np.abs(weights), initial=1), nan=1.0)


def _merged(edges: pd.DataFrame, grid: Grid, rows: np.ndarray) -> pd.DataFrame:
    """Join repeated rows. Opposite signs give an unknown one."""
    pair = ["regulator", "target"]
    if not edges.duplicated(pair).any():
        return edges
    pairs = edges.groupby(pair, sort=False)
    conflict = (pairs["probability"].transform("min") == 0) & (pairs["probability"].transform("max") > 0)
    if conflict.any():
        regulator, target = edges.loc[conflict.idxmax(), pair]
        raise InputError(
            f"{grid.place(rows[conflict.argmax()])}: {regulator} -> {target} is listed both as present and "
            "as absent. Remove one of the rows."
        )
    merged = pairs.agg(
        sign=("sign", "max"), lowest=("sign", "min"), probability=("probability", "max"), rule=("rule", "max")
    )
    merged["sign"] = np.sign(merged["sign"] + merged.pop("lowest"))
    return merged.reset_index()
