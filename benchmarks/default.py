"""The whole default job, as a command, and its screen beside random forests on the same file."""

import tempfile
from functools import partial
from pathlib import Path

from timing import command, public_data

#: A forest's time is linear in its trees, so two small ones give that of the standard one.
TREES, STANDARD_TREES = (20, 120), 1000


def main() -> None:
    course = public_data() / "dream4/insilico_size100_1_timeseries.tsv"
    small = public_data() / "dream4/insilico_size10_1_timeseries.tsv"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        infer = partial(command, "infer", "--force", "-o", folder / "out", GRNOPT_CACHE=str(folder / "cache"))

        def timed(name: str, *arguments: object, rounds: int = 2) -> float:
            seconds, gigabytes = min(infer(*arguments) for _ in range(rounds))
            print(f"{name:50} {seconds:6.2f} s  {gigabytes:.2f} GB", flush=True)
            return seconds

        command("example", folder)
        print(f"{'--help':50} {command('--help')[0]:6.2f} s")
        cold = timed("the example, nothing compiled", folder / "course.csv", rounds=1)
        print(f"{cold / timed('the example', folder / 'course.csv'):.1f} times the warm time")
        timed("DREAM4, 10 genes", small)
        timed("DREAM4, 100 genes", course)

        alone = (course, "--no-fit", "--jobs", 1)
        ours = timed("its network alone, on one core", *alone)
        few, many = (
            timed(
                f"forest, {trees} trees",
                *alone,
                "--method",
                "forest",
                "--set",
                f"forest.trees={trees}",
                rounds=1,
            )
            for trees in TREES
        )
        standard = few + (many - few) * (STANDARD_TREES - TREES[0]) / (TREES[1] - TREES[0])
        print(f"{standard / ours:.0f} times as fast as {STANDARD_TREES:,} trees ({standard:.0f} s)")


if __name__ == "__main__":
    main()
