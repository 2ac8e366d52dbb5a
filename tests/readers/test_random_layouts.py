"""A known data set, written in a random layout, comes back the same or is refused."""

import random

import pandas as pd
import pytest

from grnopt import InputError, read

GENES = (
    "hpt T t rep run fdrA dpi age id end CPM ct ko exp h sd cycle NA 7157 1017 lexA recA T1 D2 H3 AT1G01010.1"
)
HEADINGS = {
    "gene": ["gene", "Gene ID", "target", "symbol", "ORF", "mirbase_id"],
    "time": ["time", "Time (h)", "hours", "timepoint", "time_h"],
    "series": ["series", "condition", "diet", "Genotype", "arm"],
    "replicate": ["replicate", "Rep.", "bio_rep", "donor"],
    "value": ["value", "TPM", "expression", "measurement"],
}
LABELS = [
    "{s}_{t}h_rep{r}",
    "{s}-{r}-{t}h",
    "bam/{s}_{t}hr_R{r}.sorted.bam",
    "{t} h {s} ({r})",
    "{s}.T{t}.{r}",
]


def written(seed):
    """The values by series, time and gene; a table of them; and the options that it needs."""
    dice = random.Random(seed)
    genes = dice.sample(GENES.split(), dice.randint(2, 6))
    series = dice.sample(["WT", "mut", "cold", "LPS"], dice.randint(1, 3))
    times = sorted(dice.sample([0, 1, 2, 4, 6, 12, 24, 48], dice.randint(3, 5)))
    digits, copies = dice.choice([None, 2]), dice.randint(1, 3)
    keys = [
        (s, t, r + 1) for s in series for r in range(copies) for t in times if r < 2 or dice.random() < 0.7
    ]
    keys = dice.choice([keys, sorted(keys, key=lambda key: key[1]), dice.sample(keys, len(keys))])
    values = pd.DataFrame(
        [[round(dice.lognormvariate(5, 1), digits) for _ in genes] for _ in keys], columns=genes
    )
    names = {kind: dice.choice(choices) for kind, choices in HEADINGS.items()}
    design = pd.DataFrame(keys, columns=[names["series"], names["time"], names["replicate"]])
    truth = {key: {} for key in series}
    for (name, time, _), (_, row) in zip(keys, values.iterrows(), strict=True):
        for gene in genes:
            truth[name].setdefault((time, gene), []).append(row[gene])

    form, prefix, options = dice.choice(LABELS), dice.choice(["S", "GSM10", "lib_", "T"]), {}
    described = dice.choice(["columns", "labels", "sheet"])
    samples = pd.DataFrame({"sample": [form.format(s=s, t=t, r=r) for s, t, r in keys]})
    if described == "sheet":
        samples["sample"] = [f"{prefix}{at + 1}" for at in range(len(keys))]
        options["samples"] = pd.concat([samples, design], axis=1).sample(frac=1, random_state=seed)
    elif described == "columns":
        samples = design
    layout = dice.choice(["across", "long"] + ["wide"] * 2 * (described != "columns"))
    if layout == "wide":
        table = values.set_axis(samples["sample"]).T
        table.insert(dice.choice([0, 0, len(keys)]), names["gene"], genes)
        extras = {"Length": 900, "description": "a protein", "padj": 0.01, "Chr": "c1", "baseMean": 5.5}
    else:
        table = pd.concat([samples, values][:: dice.choice([1, 1, -1])], axis=1)
        if layout == "long":
            table = table.melt(list(samples), var_name=names["gene"], value_name=names["value"])
        extras = {
            "notes": "fine",
            "operator": "AB",
            "plate": 1,
            "Temp. [°C]": 30.0,
            "index": range(len(table)),
        }
    for heading in dice.sample(sorted(extras), dice.randint(0, 2)):
        table.insert(dice.choice([0, table.shape[1]]), heading, extras[heading])
    return truth, table, options


def canonical(courses):
    return sorted(
        sorted((key, sorted(values)) for key, values in course.items()) for course in courses.values()
    )


def test_a_table_is_read_rightly_or_refused(tmp_path, seeds=range(250)):
    refused = 0
    for seed in seeds:
        truth, table, options = written(seed)
        table.to_csv(tmp_path / "table.csv", index=False)
        try:
            data = read(tmp_path / "table.csv", **options)
        except InputError:
            refused += 1
            continue
        found = {}
        for row in data.tidy().itertuples():
            found.setdefault(row.series, {}).setdefault((row.time, row.gene), []).append(row.value)
        if canonical(found) != canonical(truth):
            pytest.fail(f"Seed {seed} is misread: {data.notes}\n{table.head(4).to_csv(index=False)}")
    assert refused < 0.1 * len(seeds)
