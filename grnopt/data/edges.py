"""Lists of edges: networks, priors and gold standards."""

from pathlib import Path

import pandas as pd


def read_edges(source: str | Path | pd.DataFrame) -> pd.DataFrame:
    """Columns regulator, target, sign, probability and rule."""
    table = source
    if not isinstance(table, pd.DataFrame):
        table = pd.read_csv(source, sep=None, engine="python", header=None, dtype=str, keep_default_na=False)
        if table.iat[0, 0] in ("regulator", "Gene1"):
            table = table[1:].set_axis(list(table.iloc[0]), axis=1).rename(columns={"Type": "sign"})
        else:
            table = table.rename(columns={2: "sign" if table.iat[0, 2] in "+-" else "score"})
    table = table.reset_index(drop=True).rename(columns={"score": "probability"})
    edges = pd.DataFrame({"regulator": table.iloc[:, 0], "target": table.iloc[:, 1]})
    edges["sign"] = table["sign"].map(lambda sign: int({"+": 1, "-": -1}.get(sign, sign))) if "sign" in table else 0
    edges["probability"] = table["probability"].astype(float) if "probability" in table else 1.0
    edges["rule"] = table.get("rule", "")
    return edges
