"""Whole default jobs on genomes, as commands, from the files as they are. Name jobs to time only those.

`--keep DIR` keeps the results.
"""

import argparse
import tempfile
from contextlib import chdir
from pathlib import Path

from timing import command, public_data

import grnopt

#: Each job's folder of public data, and its arguments.
JOBS = {
    "simulated": ("", "counts.tsv --samples samples.tsv --scale counts --regulators regulators.txt"),
    "simulated-prior": ("", "counts.tsv --samples samples.tsv --scale counts --prior prior.tsv"),
    "p53": ("p53", "expression.tsv"),
    "streptomyces": ("streptomyces", "rawCountData_M145.csv --samples samples_M145.csv --scale counts"),
    "nitrate": ("nitrate", "timeseries.tsv"),
    "bsubtilis": ("bsubtilis", "timeseries.tsv --steady steady.tsv --scale log2 --regulators regulators.txt"),
    "yeast-motifs": ("yeast", "spellman.txt --scale log2 --prior motifs.tsv.gz"),
    "yeast-all-pairs": ("yeast", "spellman.txt --scale log2 --fdr 1 --no-fit"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(JOBS))
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        results = (arguments.keep or Path(scratch)).absolute()
        simulated = grnopt.datasets.simulate_rnaseq(genes=20_000, regulators=1200, seed=2718)
        simulated.write(Path(scratch))
        Path(scratch, "regulators.txt").write_text("\n".join(simulated.regulators))
        grnopt.infer(grnopt.datasets.example().data)  # Compile.
        print("| job | genes | responding | seconds | peak GB | MB written |\n" + "|---" * 6 + "|")
        for name in arguments.jobs:
            (folder, line), out = JOBS[name], results / name
            with chdir(public_data() / folder if folder else scratch):
                seconds, gigabytes = command("infer", *line.split(), "-o", out, "--force")
            genes = grnopt.load(out).responses
            written = sum(path.stat().st_size for path in out.rglob("*.*")) / 1e6
            counts = f"{len(genes):,} | {(genes.module > 0).sum():,}"
            print(f"| {name} | {counts} | {seconds:.0f} | {gigabytes:.2f} | {written:.0f} |", flush=True)


if __name__ == "__main__":
    main()
