"""What a study measures: each measure's title, and which way is better."""

import math

#: These lie from 0 to 1, and more is better.
ACCURACIES = ("aupr", "auroc", "sign_accuracy", "f1", "precision", "recall", "confident_precision")
#: These describe a run, and no method wins on them. Of every other measure, less is better.
DESCRIPTIONS = (
    "chance",
    "prior_aupr",
    "edges",
    "confident_edges",
    "flat_error",
    "held_out_flat_error",
    "rival_error",
    "held_out_rival_error",
)
#: These are summarised, unless the study names its own.
USUAL = (
    "aupr", "chance", "prior_aupr", "auroc", "sign_accuracy", "f1", "confident_edges", "confident_precision",
    "confident_false", "loss", "error", "free_running_error", "held_out_error", "seconds", "memory_mb",
)  # fmt: skip
#: The first of these that a group has decides who won.
DECISIVE = ("aupr", "confident_false", "held_out_error", "loss", "error")
TITLES = {
    "aupr": "AUPR",
    "prior_aupr": "Prior alone",
    "auroc": "AUROC",
    "f1": "F1",
    "confident_edges": "Edges above 0.8",
    "confident_precision": "Share true above 0.8",
    "confident_false": "False edges above 0.8",
    "error": "Fit error",
    "free_running_error": "Free-running error",
    "held_out_error": "Held-out error",
    "memory_mb": "Memory, MB",
}


def direction(measure: str) -> int:
    """1 if more is better, -1 if less is, and else 0."""
    return 1 if measure in ACCURACIES else 0 if measure in DESCRIPTIONS else -1


def titled(measure: str) -> str:
    return TITLES.get(measure) or measure.replace("_", " ").capitalize()


def arrow(measure: str) -> str:
    return {1: " ↑", 0: "", -1: " ↓"}[direction(measure)]


def number(value: float) -> str:
    if not math.isfinite(value):
        return "" if math.isnan(value) else "diverged"
    return f"{value:,.0f}" if (100 <= abs(value) < 1e7 or value == 0) else f"{value:#.3g}"
