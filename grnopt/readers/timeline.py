"""The time of each sample: from --times, from a time column, or from its label. It is never guessed."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from grnopt.data.wording import counted, quoted
from grnopt.errors import InputError
from grnopt.readers.files import cell_text
from grnopt.readers.headings import SURE_TIME, Role, role, says
from grnopt.readers.labels import REPLICATE, Labels, parse_labels
from grnopt.readers.numerals import plain_number
from grnopt.readers.table import Table
from grnopt.readers.times import clock_moments, is_count, moment_of, on_one_axis, unit_in

GivenTimes = str | Iterable[float | str]


@dataclass(frozen=True, eq=False)
class Timeline:
    """Each sample's time, NaN if it is in no course, and what its label says, if that could be read."""

    times: np.ndarray
    unit: str | None
    origin: str
    labels: Labels | None = None


def given_times(times: GivenTimes) -> Timeline:
    if isinstance(times, str):
        texts = [text for text in re.split(r"[,;]|\s+(?=[-\d.])", times.strip(" []()")) if text.strip()]
    else:
        texts = [cell_text(time) for time in times] if isinstance(times, Iterable) else [str(times)]
    moments = [moment for text in texts if (moment := moment_of(text))]
    if len(moments) < len(texts) or not texts:
        odd = next((text for text in texts if not moment_of(text)), "")
        raise InputError(f'--times: "{odd.strip()}" is not a time. Write them as 0,5,10 or as 0,30min,1h.')
    axis = on_one_axis(moments)
    if axis is None:
        raise InputError("--times: give a unit with every time, or with none.")
    return Timeline(*axis, "--times")


def timeline_of(table: Table, given: Timeline | None) -> Timeline:
    parsed, fault = _parsed_labels(table)
    if given is not None:
        return Timeline(_spread(table, given.times, parsed), given.unit, given.origin, parsed)
    columns = [fact for fact in table.facts if role(fact[0]) is Role.TIME and any(fact[1])]
    # In a header, "time" is only a corner above sample labels; "age" is the time only if nothing else is.
    if parsed and not parsed.counted and not table.sheet:
        header = table.layout == "genes in rows"
        columns = [
            (h, cells)
            for h, cells in columns
            if (says(SURE_TIME, h) or not header) and not (header and cells == table.labels)
        ]
        columns = [(h, cells) for h, cells in columns if len(set(cells)) > 1]
    if columns:
        heading, cells = max(
            columns,
            key=lambda fact: (says(SURE_TIME, fact[0]), not is_count(list(map(plain_number, fact[1])))),
        )
        return _from_column(table, heading, cells, parsed)
    if parsed and not parsed.counted:
        units = [unit_in(heading) for heading, _ in table.facts if role(heading) is Role.TIME]
        return Timeline(parsed.times, parsed.unit or next(iter(units), None), "the sample labels", parsed)
    raise _no_times(table, fault)


def _no_times(table: Table, fault: str) -> InputError:
    return InputError(
        f"{table.sheet or table.name}: {fault}. Give the times of its "
        f"{counted(len(table.labels), 'sample')} in order with --times 0,5,10,..., or a sheet with "
        '--samples (columns "sample" and "time", and optionally "series" and "replicate"; samples that it '
        "omits are left out)."
    )


def _parsed_labels(table: Table) -> tuple[Labels | None, str]:
    """What the labels say, or else a title or another header row; and why, if none gives times."""
    options = [table.labels] + [
        cells
        for heading, cells in table.facts
        if cells != table.labels
        and (
            role(heading) in (Role.SAMPLE, Role.GENE)
            or heading == "description"
            or (table.layout == "genes in rows" and not heading)
        )
    ]
    numbered, faults = None, []
    for cells in options:
        if not all(cells):
            continue
        try:
            parsed = parse_labels(cells)
        except InputError as error:
            faults.append(str(error))
            continue
        bare = all(cell.isdecimal() for cell in cells)
        # Down a column, and under another header row, bare numbers may only number the samples.
        if bare and (table.layout != "genes in rows" or len(options) > 1) and is_count(parsed.times):
            faults.append(f"the sample labels ({quoted(cells)}) only number the samples")
        elif bare and table.layout != "genes in rows" and 0 not in parsed.times:
            faults.append(
                f'the sample labels ({quoted(cells)}) may not be times; if they are, head them "time"'
            )
        elif parsed.counted:
            numbered = numbered or parsed
            faults.append(f"the sample labels ({quoted(cells)}) number the times but do not state them")
        else:
            return parsed, ""
    return numbered, faults[0] if faults else 'there is no column headed "time"'


def _from_column(table: Table, heading: str, cells: list[str], parsed: Labels | None) -> Timeline:
    known = {cell: moment_of(cell) for cell in set(cells)}
    moments = clock_moments(cells) or [moment for cell in cells if (moment := known[cell])]
    if len(moments) < len(cells):
        # The column may hold whole labels, such as 2h_rep1.
        with suppress(InputError):
            if not moments and not (labels := parse_labels(cells)).counted:
                return Timeline(labels.times, labels.unit or unit_in(heading), f'"{heading}"', labels)
        sample = next(sample for sample, cell in enumerate(cells) if not known[cell])
        fault = f'"{cells[sample]}" is not a time' if cells[sample] else "the time is missing"
        raise InputError(
            f'{table.sample_place(sample)}, under "{heading}": {fault}. Write the time since the start, '
            "such as 30 or 30 min, or pass --times or --samples."
        )
    axis = on_one_axis(moments, unit_in(heading))
    if axis is None:
        sample = next(sample for sample, moment in enumerate(moments) if moment.value and not moment.unit)
        raise InputError(
            f'{table.sample_place(sample)}: time "{cells[sample]}" has no unit, but others do. Add it.'
        )
    if not any(moment.sure for moment in moments) and is_count(axis[0]) and not moments[0].unit:
        raise _no_times(
            table, f'"{heading}" ({quoted(dict.fromkeys(cells))}) numbers the times but does not state them'
        )
    return Timeline(*axis, f'"{heading}"', parsed)


def _spread(table: Table, times: np.ndarray, parsed: Labels | None) -> np.ndarray:
    """One time for each sample, from one for each sample or one for each stage that replicates share."""
    if len(times) == len(table.labels) and table.layout != "tidy":
        return times
    stages: list[Sequence[object]] = [cells for heading, cells in table.facts if role(heading) is Role.TIME]
    if parsed:
        stages.append(parsed.times.tolist())
    stages += [[REPLICATE.sub("", label) for label in table.labels], table.labels]
    for stage in stages:
        codes, distinct = pd.factorize(np.array(stage, dtype=object), use_na_sentinel=False)
        if len(distinct) == len(times):
            # Stages that are numbered take the times in the order of their numbers.
            moments = [moment for name in distinct if (moment := moment_of(str(name)))]
            axis = on_one_axis(moments) if len(moments) == len(distinct) else None
            return times[codes if axis is None else axis[0].argsort().argsort()[codes]]
    samples = f" ({quoted(table.labels, 12)})" if any(table.labels) else ""
    raise InputError(
        f"--times gives {len(times)} times, but {table.name} has {len(table.labels):,} samples{samples}. "
        "Give one time for each, in that order, or use --samples."
    )
