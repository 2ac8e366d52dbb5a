"""Published lists name genes that the data lacks. Those are skipped, and the user is told."""

from collections.abc import Collection, Sequence

import pandas as pd

from grnopt.data.names import respellings, with_near_matches
from grnopt.data.wording import counted, examples
from grnopt.errors import InputError
from grnopt.interfaces.findings import Findings

#: A file barely matches if under a tenth of its names do, unless they are this share of the data's genes.
PANEL_SHARE = 0.02
#: More absent names than this come from a database, and are no misprints.
MISPRINTS = 10


def skipped(
    names: Sequence[str], known: Collection[str], genes: int, where: str, kind: str = "name"
) -> Findings:
    """List the `names` that are not `known`. Refuse a file that barely matches data of so many `genes`."""
    absent = [name for name in names if name not in known]
    if not absent:
        return Findings()
    table, matched = _table(absent, known, where, "skipped"), len(names) - len(absent)
    some = with_near_matches(table.name.tolist(), list(known), typed=len(absent) <= MISPRINTS)
    respelled = (table.near_match != "").sum() > max(2 * matched, 2)
    if respelled or (10 * matched < len(names) and matched < max(2, PANEL_SHARE * genes)):
        advice = (
            "Most differ only in their case or version. Spell them as the data does. If the case differs, "
            "check that the list is for your species."
            if respelled
            else f"Name genes as the data does ({examples(known, 3)}). If one file has identifiers and the "
            "other symbols, add --symbols FILE: a table of both, such as an export from Ensembl's BioMart."
        )
        raise InputError(
            f"{where} barely matches the data, which has {matched:,} of its {counted(len(names), kind)}. "
            f"The others are {some}. {advice}"
        )
    note = f"{where}: skipped {len(absent):,} of {counted(len(names), kind)}, which the data lacks: {some}."
    return Findings((note,), tables={f"{where} skipped": table})


def unmeasured(regulators: Sequence[str], known: Collection[str], where: str) -> Findings:
    table = _table(regulators, known, where, "known by its targets")
    note = (
        f"{where}: {counted(len(regulators), 'regulator')} not measured, and judged by their targets alone: "
        f"{with_near_matches(table.name.tolist(), list(known), typed=len(table) <= MISPRINTS)}."
    )
    return Findings((note,), tables={f"{where} unmeasured": table})


def _table(names: Sequence[str], known: Collection[str], where: str, outcome: str) -> pd.DataFrame:
    """Near misses come first."""
    table = pd.DataFrame(
        {"list": where, "name": names, "near_match": respellings(names, known), "outcome": outcome}
    )
    return table.sort_values("near_match", key=lambda match: match == "", kind="stable")
