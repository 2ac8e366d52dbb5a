"""A paragraph for a paper's methods section."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from grnopt.data.dataset import LOG_BASES
from grnopt.data.wording import counted
from grnopt.engine.reference import CROWD_TOLERANCE, TOLERANCE
from grnopt.output.shaping import responding
from grnopt.results.result import ResultData

#: A sentence, and its references, joined by semicolons.
Cited: TypeAlias = tuple[str, str]

#: The order in which parts are told of, and what is said of one that gives no `procedure`.
PARTS = {
    "screen": "Edges were scored by the screen",
    "method": "The network was inferred by the method",
    "model": "Rates of change followed the model",
    "objective": "The fit minimised the objective",
    "strategy": "Parameters were estimated by the optimiser",
    "hook": "The search was steered by the hook",
    "stage": "The fit was refined by the stage",
}
MEDIAN_OF_RATIOS = "Anders and Huber 2010, Genome Biology 11:R106"
MODERATED_TEST = "Smyth 2004, Stat Appl Genet Mol Biol 3:3; Liu and Xie 2020, JASA 115:393-402"
FALSE_DISCOVERIES = "Benjamini and Hochberg 1995, J R Stat Soc B 57:289-300"
SCIPY = "Virtanen et al. 2020, Nature Methods 17:261-272"


def methods_paragraph(result: ResultData) -> tuple[str, list[str]]:
    """The text, and the references that it cites by number."""
    references: dict[str, int] = {}
    sentences = []
    for sentence, cited in (*_data(result), *_responses(result), *_inference(result), *_model(result)):
        own = [part.strip() for part in cited.split(";") if part.strip()]
        numbers = sorted({references.setdefault(part, len(references) + 1) for part in own})
        sentences.append(f"{sentence.removesuffix('.')} {numbers}." if numbers else sentence)
    return " ".join(dict.fromkeys(sentences)), list(references)


def _data(result: ResultData) -> Iterator[Cited]:
    run, design = result.run, result.run.get("design")
    release = f"grnopt {run.get('versions', {}).get('grnopt', '')}".strip()
    seed = f" (random seed {run['seed']})" if "seed" in run else ""
    yield f"Expression of {counted(len(result.genes), 'gene')} was analysed with {release}{seed}.", ""
    if design:
        replicates = f", with {_range(design['replicates'])} replicates" * (design["replicates"][1] > 1)
        steady = f", and {counted(design['steady'], 'steady state')}" * bool(design["steady"])
        courses = f"{counted(design['series'], 'time course')} of {_range(design['times'])} time points"
        yield f"The data comprised {courses}{replicates}{steady}.", ""
        if design["cells"]:
            groups = "bins of pseudotime" if design["pseudotime"] else "samples by condition and time"
            yield f"{design['cells']:,} single cells were pooled into {groups}.", ""
        yield _normalisation(design)
    yield from ((sentence, "") for sentence in run.get("corrections", ()))


def _normalisation(design: dict[str, Any]) -> Cited:
    if design["normalised"]:
        return "Counts were normalised for sequencing depth by the median of ratios.", MEDIAN_OF_RATIOS
    if design["scale"] == "ct":
        return "PCR threshold cycles were converted to relative levels, which halve with each cycle.", ""
    if design["scale"] in LOG_BASES:
        return (
            f"Values were supplied on a {design['scale']} scale, and back-transformed for kinetic modelling.",
            "",
        )
    return "Values were supplied as linear levels.", ""


def _responses(result: ResultData) -> Iterator[Cited]:
    if result.responses is None:
        return
    genes, fdr = responding(result), result.run.get("settings", {}).get("fdr") or 0.05
    yield (
        "Each gene was tested for change over time or between courses by moderated F tests on log2 levels.",
        MODERATED_TEST,
    )
    yield f"At a false discovery rate of {fdr:g}, {counted(len(genes), 'gene')} responded.", FALSE_DISCOVERIES
    if len(genes) > 1:
        modules = counted(genes.module.nunique(), "module")
        yield (
            f"They were grouped by shape into {modules}, by Ward's clustering refined by k-means.",
            "",
        )
    if (modelled := result.run.get("modelled", 0)) and modelled + len(result.run["set_aside"]) < len(
        result.genes
    ):
        yield (
            f"Inference used {counted(modelled, 'gene')}: the most significant, and any named in advance.",
            "",
        )


def _inference(result: ResultData) -> Iterator[Cited]:
    run, settings = result.run, result.run.get("settings", {})
    if settings.get("regulators"):
        yield f"Regulators were restricted to {counted(len(settings['regulators']), 'candidate')}.", ""
    if names := run.get("input_names"):
        yield f"External inputs ({', '.join(names)}) were included as candidate regulators.", ""
    if settings.get("prior"):
        yield "Known interactions were supplied as a prior.", ""
    if result.activities is not None:
        yield (
            "Regulators' activities over time were estimated from the expression of their known targets.",
            "",
        )
    if settings.get("network"):
        yield "The network's structure was supplied.", ""
    parts = [part for part in run.get("parts", ()) if not part.get("idle")]
    for kind, opening in PARTS.items():
        for part in (part for part in parts if part["kind"] == kind):
            # A method that only lists other parts is told of by them.
            if part.get("procedure") or kind != "method" or part["citation"] or len(parts) == 1:
                yield part.get("procedure") or f"{opening} “{part['name']}”.", part["citation"]


def _model(result: ResultData) -> Iterator[Cited]:
    if model := result.model:
        unit = f" {result.run['time_unit']}" if result.run.get("time_unit") else " time units"
        if model.system.lag > 0:
            yield (
                f"Regulators acted through proteins, with a first-order lag of {model.system.lag:.3g}{unit}.",
                "",
            )
        if model.stimulus and model.conditions.stimulus.any():
            begin, end = model.stimulus
            yield (
                f"A stimulus added a fitted rate to each gene's synthesis from {begin:g} to {end:g}{unit}.",
                "",
            )
        solvers = f"the {' and '.join(model.solvers)} solver{'s' * (len(model.solvers) > 1)} of " * bool(
            model.solvers
        )
        tolerance = CROWD_TOLERANCE if "RK45" in model.solvers else TOLERANCE
        yield (
            f"The fitted model was simulated with {solvers}SciPy, at a relative tolerance of {tolerance:g}.",
            SCIPY,
        )
    if result.validation is not None:
        yield "Predictions were tested by repeating the whole inference with data held out.", ""


def _range(ends: Sequence[int]) -> str:
    return " to ".join(dict.fromkeys(map(str, ends)))
