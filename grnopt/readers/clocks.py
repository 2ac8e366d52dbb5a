"""The time of each sample. Every fact that states one is read, and they must agree. None is guessed."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from grnopt.data.wording import counted, quoted
from grnopt.errors import InputError
from grnopt.readers.columns import advice
from grnopt.readers.files import cell_text
from grnopt.readers.headings import SURE_TIME, Role, plain, says
from grnopt.readers.labels import REPLICATE, Clock, parse_labels
from grnopt.readers.table import ACROSS, HEADER, TIDY, WIDE, Fact, Table
from grnopt.readers.times import UNIT_WORDS, converted, is_count, moment_of, smallest, times_in, unit_in

GivenTimes = str | Iterable[float | str]


class _Slip(InputError):
    """A fault in a column whose other cells are times, which no other source may quietly replace."""


def given_times(times: GivenTimes) -> Clock:
    if isinstance(times, str):
        texts = [text for text in re.split(r"[,;]|\s+(?=[-\d.])", times.strip(" []()")) if text.strip()]
    else:
        texts = [cell_text(time) for time in times] if isinstance(times, Iterable) else [str(times)]
    found, unit = times_in(texts or [""])
    if np.isnan(found).any():
        odd = [*texts, ""][np.isnan(found).argmax()].strip()
        raise InputError(f'--times: "{odd}" is not a time like the others. Write 0,5,10 or 0,30min,1h.')
    return Clock(found, unit)


def clock_of(table: Table, given: Clock | None = None) -> Clock:
    stated, clocks, faults = [fact for fact in table.having(Role.TIME) if fact.stated], [], []
    for fact in stated or table.having(Role.TIME, Role.SAMPLE, Role.SERIES, None):
        try:
            clocks.append(_from_column(table, fact) if fact.role is Role.TIME else _from_labels(table, fact))
        except InputError as error:
            if isinstance(error, _Slip) and not given and (fact.stated or says(SURE_TIME, fact.heading)):
                raise InputError(str(error)) from None
            faults += [str(error)] * (fact.role in (Role.TIME, Role.SAMPLE))
    if given:
        return replace(given, times=_spread(table, given.times, clocks))
    if len(stated) > 1:
        return _added(table, stated, clocks)
    usable = [clock for clock in clocks if not clock.counted]
    if not usable:
        numbered = [f'the labels in "{c.origins[0]}" number the times but do not state them' for c in clocks]
        raise _no_times(table, next(iter(numbered + faults), 'there is no column headed "time"'))
    # "time" (0, 10, 30) beats "timepoint" (1, 2, 3), and labels such as t30 beat a mere "age".
    labels = [fact.heading for fact in table.having(Role.SAMPLE)]
    usable = [clock for clock in usable if len(set(clock.times)) > 1] or usable
    best = max(usable, key=lambda c: (c.sure, not c.only_counts if c.sure else c.origins[0] in labels))
    for other in usable:
        _require_agreement(table, best, other)
        if not best.unit and np.array_equal(best.times, other.times):
            best = replace(best, unit=other.unit)
    aged = plain(best.origins[0]).split()[:1] == ["age"] and not stated and not (table.sheet and best.unit)
    alike = sum(np.array_equal(_ranks(clock.times), _ranks(best.times)) for clock in clocks)
    if aged and table.layout == WIDE and alike < 2:
        option = advice(Role.TIME, best.origins[0])
        raise _no_times(table, f'"{best.origins[0]}" may be that of donors. If it is the time, pass {option}')
    return best


def _added(table: Table, facts: list[Fact], clocks: list[Clock]) -> Clock:
    """Such as a day and an hour. Beside a day, 8:30 is in hours."""
    units = [c.unit or ("h" if ":" in f.cells[0] else None) for c, f in zip(clocks, facts, strict=False)]
    headings = tuple(fact.heading for fact in facts)
    if len(clocks) < len(facts) or any(units) != all(units):
        raise InputError(f'{table.name}: to add up {quoted(headings)}, write their units, as in "age (d)".')
    parts = [converted(clock.times, unit, smallest(units)) for clock, unit in zip(clocks, units, strict=True)]
    return Clock(np.array(parts).sum(axis=0), smallest(units), origins=headings)


def _no_times(table: Table, fault: str) -> InputError:
    count = len(set(table.labels) if table.layout == TIDY and any(table.labels) else table.labels)
    if table.sheet:
        return InputError(f'{table.sheet}: {fault}. Add a column "time", or pass --columns time=NAME.')
    if count == 1:
        return InputError(f"{table.name} holds one sample. If each has a file of its own, give them all.")
    return InputError(
        f"{table.name}: {fault}. Give the times of its {counted(count, 'sample')} in order with --times "
        '0,5,10,..., or a sheet with --samples (columns "sample" and "time", and optionally "series" and '
        '"replicate"; samples that it omits are left out). If a column is misread, give its role, as in '
        "--columns time=NAME or --columns skip=NAME."
    )


def _require_agreement(table: Table, best: Clock, other: Clock) -> None:
    """Sure clocks may differ in their zero, and in an unstated unit. An unsure one must not nearly agree."""
    both = np.flatnonzero(np.isfinite(best.times + other.times))
    mine, theirs = best.times[both], np.asarray(converted(other.times[both], other.unit, best.unit))
    if other.only_counts or len(set(theirs)) < 2 or not (odd := ~np.isclose(mine, theirs, rtol=0.02)).any():
        return
    slope = (
        1.0 if (best.unit and other.unit) or best.origins == other.origins else np.ptp(mine) / np.ptp(theirs)
    )
    shifted = np.ptp(mine - slope * theirs) <= 1e-3 * np.ptp(mine)
    # A sheet that gives every sample another time, in the same order, means to.
    meant = table.sheet and odd.all() and (_ranks(mine) == _ranks(theirs)).all()
    if shifted or meant or not (other.sure or odd.mean() < 0.3):
        return
    sample, names = both[odd.argmax()], (best.origins[0], other.origins[0])
    facts = [fact for fact in table.facts if fact.heading in names]
    said = [f'"{fact.heading}" ({fact.cells[sample]})' for fact in facts]
    # Labels are chosen by skipping their rival.
    timed = [fact.heading for fact in facts if fact.role is Role.TIME] or [n for n in names if n != HEADER]
    choices = [advice(Role.TIME, *timed), *[advice(Role.SKIP, *timed)] * (len(timed) == 1)]
    remedy = f"Correct one, or choose with {' or '.join(choices)}."
    if table.layout == ACROSS and not table.sheet and len(set(theirs)) + len(set(mine)) > len(both):
        remedy += f" If it is a gene, pass {advice(Role.GENE, timed[-1])}."
    if any("second channel" in fact.heading for fact in table.having(Role.TIME)):
        remedy = "Two-channel arrays with a dye swap look like this. List those of one dye with --samples."
    elif names[0] == names[1]:
        remedy = "If tables stand side by side, copy each into a file of its own."
    elif not best.series and not other.series and best.unit != other.unit:
        remedy += f" If they add up, pass {advice(Role.TIME, ',time='.join(names))}."
    raise InputError(f"{table.sample(sample)}: {' and '.join(said)} disagree on its time. {remedy}")


def _ranks(times: np.ndarray) -> np.ndarray:
    return np.unique(times, return_inverse=True)[1]


def _from_labels(table: Table, fact: Fact) -> Clock:
    codes, distinct = pd.factorize(fact.cells)
    clock = parse_labels(list(distinct))
    if fact.role not in (Role.SAMPLE, Role.TIME) and not clock.sure:
        raise InputError(f'"{fact.heading}" states no times')
    # Bare numbers may only number the samples, except in a header that has no other row.
    bare = fact.role is Role.SAMPLE and all(re.fullmatch(r"[-\d.,e]+", label) for label in distinct)
    alone = fact.heading == HEADER and len(table.having(Role.SAMPLE, Role.TIME)) == 1
    if bare and not alone and (is_count(clock.times) or not (0 in clock.times or table.layout == WIDE)):
        raise InputError(f'there is no column headed "time", and {quoted(distinct)} may be no times')
    series, copies = ([words[code] for code in codes] for words in (clock.series, clock.replicates))
    unit = clock.unit or (unit_in(fact.heading) if fact.role is Role.TIME else None)
    sure = clock.sure and fact.role in (Role.SAMPLE, Role.TIME)
    return Clock(clock.times[codes], unit, series, copies, clock.counted, sure, (fact.heading,))


def _from_column(table: Table, fact: Fact) -> Clock:
    cells, origins = fact.cells, [fact.heading]
    for other in table.facts:
        if "unit" in plain(other.heading) and {cell.casefold() for cell in other.cells} <= UNIT_WORDS.keys():
            cells = np.where([cell[-1:].isdigit() for cell in cells], cells + " " + other.cells, cells)
            origins.append(other.heading)
        elif plain(other.heading) == "date" and len(set(other.cells)) > 1 and ":" in cells[0]:
            cells = other.cells + [" " + re.sub(r"^\d:", r"0\g<0>", cell) for cell in cells]
            origins.append(other.heading)
    codes, distinct = pd.factorize(cells)
    times, unit = times_in(distinct, unit_in(fact.heading))
    moments, odd = list(map(moment_of, distinct)), np.isnan(times)
    if not any(moment is None or moment.sure or moment.unit for moment in moments):
        return _from_labels(table, fact)
    if odd.any():
        # The column may hold whole labels, such as 2h_rep1.
        with suppress(InputError):
            if not any(moment and not moment.unit for moment in moments):
                return _from_labels(table, fact)
        at = int(odd[codes].argmax())
        fault = "has no unit, but others do" if moments[codes[at]] else "is not a time"
        fault = f'"{cells[at]}" {fault}' if cells[at] else "the time is missing"
        if odd.all():
            raise InputError(f'under "{fact.heading}", {fault}')
        whose = f', for sample "{table.labels[at]}"' * bool(table.labels[at])
        raise _Slip(
            f'{table.places[at]}, under "{fact.heading}": {fault}{whose}. Write the time since the start, '
            "such as 30 or 30 min, or give all the times with --times or --samples."
        )
    return Clock(times[codes], unit, sure=says(SURE_TIME, fact.heading), origins=tuple(origins))


def _spread(table: Table, times: np.ndarray, clocks: list[Clock]) -> np.ndarray:
    """One time for each sample, from one for each sample or one for each stage that replicates share."""
    if len(times) == len(table.labels) and table.layout != TIDY:
        return times
    stages = [*(fact.cells for fact in table.having(Role.TIME)), *(clock.times for clock in clocks)]
    for stage in (*stages, np.array([REPLICATE.sub("", label) for label in table.labels]), table.labels):
        codes, distinct = pd.factorize(stage, use_na_sentinel=False)
        if len(distinct) == len(times):
            # Stages that are numbered take the times in the order of their numbers.
            own = times_in(list(map(str, distinct)))[0]
            return times[codes if np.isnan(own).any() else _ranks(own)[codes]]
    samples = f" ({quoted(table.labels, 12)})" if any(table.labels) else ""
    raise InputError(
        f"--times gives {len(times)} times, but {table.name} has {len(table.labels):,} samples{samples}. "
        "Give one time for each, in that order, or use --samples."
    )
