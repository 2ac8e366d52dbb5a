"""Rules of the source that import-linter cannot state."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

import grnopt

ROOT = Path(__file__).parents[1]
PLUGINS = sorted((ROOT / "plugins").glob("*/**/*.py"))
EXAMPLES = sorted((ROOT / "examples").glob("*/*.py"))
#: What a `Fitting` and a `Context` hold for the core's own use.
INTERNAL = {"layout", "space", "experiment", "runner", "choices"}


def nodes(paths, *kinds):
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, kinds):
                yield path.relative_to(ROOT), node


def test_no_files_import_each_other_in_a_circle_even_for_types():
    packages = ["grnopt", *(path.parent.name for path in ROOT.glob("plugins/*/__init__.py"))]
    graph = grimp.build_graph(*packages, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) > 200


def test_plugins_use_only_documented_names():
    documented = set(re.findall(r"grnopt\.(\w+)", (ROOT / "docs/api.md").read_text("utf-8")))
    used = set()
    for _, node in nodes(PLUGINS + EXAMPLES, ast.ImportFrom, ast.Attribute):
        if isinstance(node, ast.ImportFrom) and node.module == "grnopt":
            used |= {alias.name for alias in node.names}
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "grnopt":
            used.add(node.attr)
    assert "Fitting" in used
    assert used - documented == set()


def test_every_public_name_is_documented():
    documented = set(re.findall(r"grnopt\.(\w+)", (ROOT / "docs/api.md").read_text("utf-8")))
    assert set(grnopt.__all__) - documented == set()


def test_plugins_reach_into_no_fitting_or_context():
    reaches = [
        f"{path}:{node.lineno}"
        for path, node in nodes(PLUGINS + EXAMPLES, ast.Attribute)
        if node.attr in INTERNAL and not ast.unparse(node.value).startswith("self")
    ]
    assert reaches == []


def test_no_two_classes_share_a_name():
    found = nodes([*(ROOT / "grnopt").glob("**/*.py"), *PLUGINS], ast.ClassDef)
    counts = Counter(node.name for _, node in found)
    assert [name for name, count in counts.items() if count > 1] == []
