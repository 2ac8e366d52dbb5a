"""Write a new plugin package from the templates beside this file."""

import re
from importlib.util import find_spec
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from grnopt.errors import InputError
from grnopt.interfaces.hooks import INTERFACE
from grnopt.run.choices import NONE
from grnopt.run.registry import KINDS, registry, unknown
from grnopt.testing.parts import NAME


def scaffold(name: str, kind: str, folder: Path) -> Path:
    """Fill a new or empty folder, and return the file that holds the part."""
    if kind not in KINDS:
        raise InputError(unknown("kind of part", kind, KINDS))
    if not re.fullmatch(NAME, name):
        raise InputError(
            f'"{name}" cannot name a plugin. Use ASCII letters, digits and hyphens, as in my-{kind}.'
        )
    words = re.split("[-_]", name.lower())
    module = "_".join(["grnopt", *words])
    if name == NONE or (kind, name) in registry().offers or find_spec(module):
        raise InputError(
            f'The name "{name}" is in use; `grnopt plugins` lists what is installed. Choose another.'
        )
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is there already. Choose another name, or a new folder with -o.")

    values = {
        "name": name,
        "kind": kind,
        "module": module,
        "cls": "".join(word.capitalize() for word in words).removesuffix(kind.title()) + kind.title(),
        "interface": INTERFACE,
        "usage": usage(name, kind),
    }
    source = folder / module / f"{kind}.py"
    templates = Environment(
        loader=PackageLoader(__package__), undefined=StrictUndefined, keep_trailing_newline=True
    )
    for template, path in {
        "pyproject.toml": folder / "pyproject.toml",
        "README.md": folder / "README.md",
        "entry.py": source.with_name("__init__.py"),
        f"{kind}.py": source,
        "tests.py": folder / "tests" / f"test_{module}.py",
    }.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(templates.get_template(f"{template}.jinja").render(values), encoding="utf-8")
    return source


def usage(name: str, kind: str) -> str:
    """A command that runs the part. A hook that reseeds needs a population to act on."""
    return f"grnopt infer DATA -o result --{kind} {name}" + (" --strategy pso" if kind == "hook" else "")
