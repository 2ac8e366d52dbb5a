"""Lists of edges: networks, priors and gold standards."""

import re
from collections.abc import Callable, Collection, Mapping
from os import PathLike

import numpy as np
import pandas as pd

from grnopt.errors import InputError
from grnopt.readers.files import File, Tabular, grid_of
from grnopt.readers.grid import EMPTY, NUMBER, TEXT, Grid
from grnopt.readers.headings import Role, plain, role, says
from grnopt.readers.priors import (
    REGULATOR,
    TARGET,
    gene_set_edges,
    is_gene_sets,
    matrix_edges,
    weight_columns,
)

_NAMED = r"(genes?|names?|id|symbol|genesymbol|node|locus|tag|uniprot|ncbi|ensembl|entrez|systematic)"
_HEADINGS = {
    "regulator": rf"(\d+ )?({_NAMED} )*({REGULATOR})( {_NAMED})*|(gene|node) ?[1a]|g i",
    "target": rf"(\d+ )?({_NAMED} )*({TARGET})( {_NAMED})*|(gene|node) ?[2b]|g j|gene( {_NAMED})?",
    "sign": r"sign|type|effect|mode( of regulation)?|mor|regulation|interaction( type)?|direction"
    r"|(\d+ )?function",
    "activates": r"is stimulation",
    "represses": r"is inhibition",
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
_TRUTHS = {"1": 1, "true": 1, "0": 0, "false": 0, "": 0}
_GRADED = re.compile("(dorothea |confidence )?(confidence|level|grade)")
#: DoRothEA's grades, each weighed by one over its rank. OmniPath may give an edge several.
_GRADES = {grade: 1 / rank for rank, grade in enumerate("ABCDE", 1)}
_P_VALUE = re.compile("[pq] ?(val|adj|$)|fdr")
_RULES = {"required": "required", "known": "required", "forbidden": "forbidden"}
_EXAMPLE = "Give the columns regulator and target, and optionally sign, probability and rule."


def read_edges(
    source: Tabular, *, known: Collection[str] = (), regulators: Collection[str] = ()
) -> pd.DataFrame:
    """One row for each pair, with the columns regulator, target, sign, probability and rule.

    The source is a list of edges, a matrix or a GMT file. `sign` is 1, -1, or 0 for unknown. `probability`
    is 1 if not given, and 0 for an edge that is stated to be absent. `rule` is "required", "forbidden" or "".

    Where a table names its genes in several ways, the columns that best match the `known` names are read.
    Names of `regulators` help to tell which way a matrix lies.
    """
    start = int(isinstance(source, pd.DataFrame) and isinstance(source.columns, pd.RangeIndex))
    if isinstance(source, str | PathLike):
        file = File.at(source)
        if is_gene_sets(file):
            return _merged(gene_set_edges(file, known).assign(probability=1.0, rule=""), lambda _: file.name)
        grid = file.grid()
        del file  # its lines take more memory than the grid
    else:
        if (
            isinstance(source, pd.DataFrame)
            and not any(source.index.names)
            and source.index.dtype.kind == "i"
        ):
            source = source.reset_index(drop=True)
        grid = grid_of(source, "The edges")
    columns, rows = _columns(grid, start, known)
    if columns:
        return _merged(_listed(grid, columns, rows), lambda at: grid.place(rows[at]))
    edges = matrix_edges(grid, rows[0], regulators).assign(sign=0, probability=1.0, rule="")
    _weigh(edges, edges.pop("weight").to_numpy())
    return _merged(edges, lambda _: grid.name)


def _listed(grid: Grid, columns: dict[str, int], rows: np.ndarray) -> pd.DataFrame:
    names = {end: _words(grid, rows, columns[end]) for end in ("regulator", "target")}
    for end, cells in names.items():
        if (unnamed := cells == "").any():
            raise InputError(
                f"{grid.place(rows[unnamed.argmax()])} has no {end}. Name it, or remove the row."
            )
    edges = pd.DataFrame(names, dtype=object).assign(sign=0, probability=1.0, rule="")
    for effect, sign in (("activates", 1), ("represses", -1)):
        if effect in columns:
            edges["sign"] += sign * _looked_up(grid, rows, columns[effect], _TRUTHS, "1 or 0").astype(int)
    if "sign" in columns:
        edges["sign"] = _looked_up(grid, rows, columns["sign"], _SIGNS, "sign (+, -, 1, -1 or 0)").astype(int)
    if "rule" in columns:
        rules = _RULES | dict.fromkeys(_UNKNOWN, "")
        edges["rule"] = _looked_up(grid, rows, columns["rule"], rules, "rule (required or forbidden)")
    if kind := next((kind for kind in ("probability", "score") if kind in columns), None):
        _add_weights(edges, grid, rows, columns[kind], kind)
    if "grade" in columns and edges["probability"].isin([0, 1]).all():
        grades = _words(grid, rows, columns["grade"])
        edges["probability"] *= [_GRADES.get(min(cell.split(";")), 1) for cell in grades]
    edges.loc[edges["rule"] == "forbidden", "probability"] = 0.0
    return edges


def _words(grid: Grid, rows: np.ndarray, column: int) -> np.ndarray:
    """A long list has few names, so each is cleaned, and held, only once."""
    first: dict[str, int] = {}
    places = np.fromiter(map(first.setdefault, grid.text[rows, column], range(len(rows))), int, len(rows))
    words = np.empty(len(rows), dtype=object)
    words[list(first.values())] = grid.words(rows[list(first.values())], column)
    return words[places]


def _columns(grid: Grid, start: int, known: Collection[str]) -> tuple[dict[str, int], np.ndarray]:
    """Which column holds what, and the rows of edges. For a matrix: no columns, and its header's row on."""
    filled = grid.kinds > EMPTY
    wide = np.flatnonzero(filled[start:].sum(axis=1) > 1) + start
    if not len(wide):
        raise InputError(f"{grid.name} is not a list of edges. {_EXAMPLE}")
    for head in wide[:20]:
        if (columns := _headed(grid, head, known)) is not None:
            return columns, np.arange(head + 1, len(filled))
    rows, used = np.arange(wide[0], len(filled)), np.flatnonzero(filled[wide].any(axis=0)).tolist()
    for head in [*wide[:3], max(wide[0] - 1, start)]:
        if _heads_matrix(grid, head, used, known):
            return {}, np.arange(head, len(filled))
    kinds = {column: _content(grid, rows, column) or _content(grid, rows[1:], column) for column in used[1:]}
    # SIF files put the relation between the two genes.
    middle = len(used) > 2 and kinds[used[1]] == "sign" and kinds[used[2]] is None
    columns = {"regulator": used[0], "target": used[1 + middle]}
    target = columns["target"]
    if kinds[target] == "sign" or (kinds[target] and (grid.values[rows, target] % 1 > 0).mean() > 0.5):
        raise InputError(f"{grid.name} names only one end of each edge. {_EXAMPLE}")
    for column in [used[1]] if middle else used[2:]:
        # Past the third column, large numbers are references, not scores.
        if column in used[1:3] or (kinds[column] and not (np.abs(grid.values[rows, column]) > 1).any()):
            columns.setdefault(kinds[column] or "sign", column)
    # A header in words of its own shows by what stands above the signs or numbers.
    if len(used) > 2 and kinds[used[2]] and _content(grid, rows[:1], used[2]) is None:
        rows = rows[1:]
    return columns, rows


def _heads_matrix(grid: Grid, head: int, used: list[int], known: Collection[str]) -> bool:
    """Whether only numbers stand beside the rows' names. Genes may be numbered too, as by Entrez."""
    body = grid.kinds[head + 1 :, used[1:]]
    if not (body == NUMBER).any():
        return False
    ours = "|".join(pattern for kind, pattern in _HEADINGS.items() if kind not in ("regulator", "target"))
    ours += r"|corr(elation)?|rank|(adj )?[pq] ?(val|value|adj)|fdr"
    if all(re.fullmatch(ours, plain(heading)) for heading in grid.words(head, used[1:])):
        raise InputError(f"{grid.name} names only one end of each edge. {_EXAMPLE}")
    if (body == TEXT).any():
        cornered = grid.kinds[head, used[0]] == EMPTY or role(grid.words(head, used[:1])[0]) is Role.GENE
        return bool(cornered and len(weight_columns(grid, head)) >= max(2, len(used) - 3))
    if (grid.kinds[head, used[1:]] == TEXT).any():
        names = grid.words(np.arange(head + 1, len(grid.lines)), used[0])
        named = any(name in known for name in grid.words(head, used[1:]))
        return len(used) > 3 or named or not any(map(str.isdecimal, names))
    return len(used) > 3 or bool(grid.kinds[head, used[0]] == EMPTY)


def _headed(grid: Grid, head: int, known: Collection[str]) -> dict[str, int] | None:
    headings = grid.words(head, np.arange(grid.text.shape[1]))
    body = np.arange(head + 1, len(grid.lines))
    columns: dict[str, int] = {}

    def matches(column: int) -> int:
        return sum(name in known for name in grid.words(body[:: len(body) // 5000 + 1], column))

    for column, heading in enumerate(headings):
        kind = next(
            (kind for kind, pattern in _HEADINGS.items() if re.fullmatch(pattern, plain(heading))), None
        )
        if kind in ("regulator", "target"):
            columns[kind] = max(columns.get(kind, column), column, key=matches)
        elif says(_GRADED, heading) and _are_grades(grid.words(body[:: len(body) // 5000 + 1], column)):
            columns.setdefault("grade", column)
        # Such a word may also head remarks, as "type" and "confidence" do.
        elif kind in (plain(heading), "activates", "represses") or (kind and _content(grid, body, column)):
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


def _are_grades(cells: list[str]) -> bool:
    """A single grade ranks nothing, and RegulonDB's C is for confirmed."""
    grades = {grade for cell in cells if cell.casefold() not in _UNKNOWN for grade in cell.split(";")}
    return len(grades) > 1 and grades <= _GRADES.keys()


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
) -> np.ndarray:
    codes, words = pd.factorize(_words(grid, rows, column))
    cells = [word.casefold().removesuffix(".0") for word in words]
    for code, cell in enumerate(cells):
        if cell not in meanings:
            place = grid.place(rows[(codes == code).argmax()], column)
            raise InputError(f'{place}: "{cell}" is not a {what}. Correct it, or leave it empty.')
    return np.array([meanings[cell] for cell in cells], dtype=object)[codes]


def _add_weights(edges: pd.DataFrame, grid: Grid, rows: np.ndarray, column: int, kind: str) -> None:
    rules, worded = np.full(len(rows), "", dtype=object), grid.kinds[rows, column] == TEXT
    rules[worded] = [_RULES.get(cell.casefold(), "") for cell in grid.words(rows[worded], column)]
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
    _weigh(edges, weights)


def _weigh(edges: pd.DataFrame, weights: np.ndarray) -> None:
    if (weights < 0).any() and not edges["sign"].any():
        edges["sign"] = np.sign(np.nan_to_num(weights)).astype(int)
    edges["probability"] = np.nan_to_num(np.abs(weights) / np.nanmax(np.abs(weights), initial=1), nan=1.0)


def _merged(edges: pd.DataFrame, place: Callable[[int], str]) -> pd.DataFrame:
    """Join repeated rows, unless they contradict each other."""
    pair = ["regulator", "target"]
    if not edges.duplicated(pair).any():
        return edges
    pairs = edges.groupby(pair, sort=False)
    conflict = (pairs["probability"].transform("min") == 0) & (pairs["probability"].transform("max") > 0)
    if conflict.any():
        regulator, target = edges.loc[conflict.idxmax(), pair]
        raise InputError(
            f"{place(conflict.argmax())}: {regulator} -> {target} is listed both as present and "
            "as absent. Remove one of the rows."
        )
    return joined(edges)


def joined(edges: pd.DataFrame) -> pd.DataFrame:
    """One row for each pair, with its highest probability. Opposite signs give an unknown one."""
    rules = np.array(["", "forbidden", "required"], dtype=object)
    coded = edges.assign(rule=pd.Index(rules).get_indexer(edges["rule"]))
    merged = coded.groupby(["regulator", "target"], sort=False).agg(
        sign=("sign", "max"), lowest=("sign", "min"), probability=("probability", "max"), rule=("rule", "max")
    )
    merged["sign"] = np.sign(merged["sign"] + merged.pop("lowest"))
    return merged.assign(rule=rules[merged["rule"]]).reset_index()
