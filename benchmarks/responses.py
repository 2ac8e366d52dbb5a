"""The test for responding genes beside limma's voom, on simulated counts of a whole genome.

    python benchmarks/responses.py        (needs Rscript with limma and edgeR)

Both test whether a gene differs among the times and series, at a false discovery rate of 5%.
"""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import grnopt
from grnopt.responses.tables import Responses
from grnopt.run.knowledge import varying

VOOM = """
suppressMessages({library(limma); library(edgeR)})
counts <- read.delim("counts.tsv", row.names = 1, check.names = FALSE)
sheet <- read.delim("samples.tsv")
began <- Sys.time()
design <- model.matrix(~ factor(paste(sheet$series, sheet$time)))
fit <- eBayes(lmFit(voom(calcNormFactors(DGEList(counts[, sheet$sample])), design), design))
table <- topTable(fit, coef = 2:ncol(design), number = Inf)
cat(as.numeric(Sys.time() - began, units = "secs"), rownames(table)[table$adj.P.Val <= 0.05], sep = "\\n")
"""


def ours(data):
    began = time.perf_counter()
    responses = Responses.of(varying(data)[0], 0.05)
    return time.perf_counter() - began, set(responses.names[responses.fdr <= 0.05])


def voom(experiment):
    with tempfile.TemporaryDirectory() as folder:
        experiment.write(Path(folder))
        (Path(folder) / "voom.R").write_text(VOOM)
        done = subprocess.run(["Rscript", "voom.R"], cwd=folder, capture_output=True, text=True, check=True)
    seconds, *found = done.stdout.split()
    return float(seconds), set(found)


rows = []
for seed in range(3):
    experiment = grnopt.datasets.simulate_rnaseq(genes=20_000, regulators=1200, seed=seed)
    change = experiment.responders.set_index("gene").change
    clear = change.index[np.abs(change) > 1]
    for name, (seconds, found) in {"grnopt": ours(experiment.data), "voom": voom(experiment)}.items():
        false = len(found - set(change.index)) / len(found)
        rows.append((name, clear.isin(found).mean(), false, len(found), seconds))
columns = ["test", "clear responses found", "false among found", "found", "seconds"]
print(pd.DataFrame(rows, columns=columns).groupby("test").mean().round(3).to_string())
