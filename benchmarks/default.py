"""The whole default job, as a command, beside the `forest` baseline on the same file."""

import tempfile
from pathlib import Path

from timing import command, public_data


def main() -> None:
    course = public_data() / "dream4/insilico_size100_1_timeseries.tsv"
    small = public_data() / "dream4/insilico_size10_1_timeseries.tsv"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        cold = {"GRNOPT_CACHE": str(folder / "cache"), "NUMBA_CACHE_DIR": str(folder / "numba")}
        infer = ("infer", "--force", "-o", folder / "out")
        command("example", folder)
        jobs = {
            "--help": ("--help",),
            "the example, cold cache": (*infer, folder / "course.csv"),
            "the example": (*infer, folder / "course.csv"),
            "DREAM4, 10 genes": (*infer, small),
            "DREAM4, 100 genes": (*infer, course, "--stimulus", "0:500"),
            "DREAM4, 100 genes, forest (100 trees)": (
                *infer, course, "--method", "forest", "--set", "forest.trees=100",
            ),
        }  # fmt: skip
        for name, arguments in jobs.items():
            seconds, gigabytes = command(*arguments, **cold)
            print(f"{name:40} {seconds:6.2f} s  {gigabytes:.2f} GB", flush=True)


if __name__ == "__main__":
    main()
