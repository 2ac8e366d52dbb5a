"""Reading the p53 table and ten times as many rows, beside pandas, which checks nothing."""

import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
from timing import best_seconds, public_data

import grnopt


def main() -> None:
    course = public_data() / "p53/expression.tsv"
    table = pd.read_csv(course, sep="\t", index_col=0)
    with tempfile.TemporaryDirectory() as scratch:
        for copies in (1, 10):
            path = Path(scratch, f"{copies}.tsv")
            pd.concat(table.add_suffix(f"_{copy}", axis=0) for copy in range(copies)).to_csv(path, sep="\t")
            ours, theirs = best_seconds(
                partial(grnopt.read, path), partial(pd.read_csv, path, sep="\t"), rounds=3
            )
            print(
                f"{copies * len(table):,} x {table.shape[1]}: {ours:.2f} s, {ours / theirs:.1f} times pandas"
            )


if __name__ == "__main__":
    main()
