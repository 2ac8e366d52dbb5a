"""A paragraph for a paper's methods section."""

from grnopt.data.wording import counted
from grnopt.results.result import ResultData

SENTENCES = {
    "method": "The method was {}.",
    "screen": "Edges were scored by the screen {}.",
    "model": "The rate law was {}.",
    "objective": "The fit minimised {}.",
    "strategy": "The search used {}.",
    "hook": "It was steered by {}.",
}
CITATIONS = {
    "numpy": "Harris et al. 2020, Nature 585:357-362",
    "scipy": "Virtanen et al. 2020, Nature Methods 17:261-272",
}


def methods_paragraph(result: ResultData) -> tuple[str, list[str]]:
    """The text, and the references that it cites by number."""
    run, model = result.run, result.model
    references: list[str] = []

    def cited(name: str, citation: str) -> str:
        if citation and citation not in references:
            references.append(citation)
        return f"{name} [{references.index(citation) + 1}]" if citation else name

    release = f"grnopt {run.get('versions', {}).get('grnopt', '')}".strip()
    seed = f" (seed {run['seed']})" if "seed" in run else ""
    sentences = [
        f"A regulatory network of {counted(len(result.genes), 'gene')} was inferred with {release}{seed}."
    ]
    for kind, sentence in SENTENCES.items():
        parts = [part for part in run.get("parts", ()) if part["kind"] == kind and part["name"] != "recipe"]
        for part in parts:
            about = part.get("about", "").removesuffix(".")
            name = cited(f"“{part['name']}”", part["citation"])
            sentences.append(sentence.format(f"{name} ({about})" if about else name))
    if model:
        unit = f" {run['time_unit']}" if run.get("time_unit") else ""
        if model.system.lag > 0:
            sentences.append(f"Regulators acted through a first-order lag of {model.system.lag:.3g}{unit}.")
        if model.stimulus:
            begin, end = model.stimulus
            sentences.append(f"A stimulus acted from time {begin:g} to {end:g}{unit}.")
        libraries = f"{cited('NumPy', CITATIONS['numpy'])} and {cited('SciPy', CITATIONS['scipy'])}"
        sentences.append(f"Curves and errors were computed with {libraries}, by the LSODA solver.")
    if result.validation is not None:
        sentences.append("Predictions were tested by repeating the whole inference with data held out.")
    return " ".join(sentences), references
