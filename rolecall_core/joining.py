"""A package's modules, one after another, as one module that means the same."""

import ast
import builtins
import re
import symtable
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

from .errors import RolecallError

_SIBLING = re.compile(r"^([ \t]*)from \. import (\([^)]*\)|.*).*\n", re.MULTILINE)


def join_modules(package: str, modules: Mapping[str, str]) -> str:
    """`modules` holds each file's code after that of the files that it imports, which it does with `from . import`.

    A private name that several files define gets each file's name added. Any other clash is refused.
    """
    meanings: dict[str, dict[str, str]] = defaultdict(dict)
    for file, code in modules.items():
        for name, meaning in _bindings(file, code).items():
            meanings[name][file] = meaning
    sections = dict(modules)
    for name, files in meanings.items():
        if len(set(files.values()) - {""}) + (name in vars(builtins)) < 2:
            continue
        if not name.startswith("_") or any(meaning != file for file, meaning in files.items()):
            raise RolecallError(
                f"{package} is saved as one file, in which {name} can have only one meaning. "
                f"Rename it in one of: {', '.join(files)}."
            )
        for file in files:
            sections[file] = re.sub(rf"\b{name}\b", f"{name}_{file.removesuffix('.py')}", sections[file])
    parts = (f"# {'=' * 40} {package}/{file}\n{_SIBLING.sub(_aliases, code)}" for file, code in sections.items())
    return "\n\n".join([f'"""rolecall\'s {package} package, with a section for each of its files."""', *parts])


@lru_cache(maxsize=256)
def _bindings(file: str, code: str) -> dict[str, str]:
    """Say what each top-level name stands for: an import, this file's definition, or, with "", a sibling's."""
    symbols = symtable.symtable(code, file, "exec").get_symbols()
    found = {symbol.get_name(): file for symbol in symbols if symbol.is_assigned()}
    for node in ast.parse(code).body:
        if isinstance(node, ast.Import):
            for alias in node.names:
                bound = alias.asname or alias.name.partition(".")[0]
                found[bound] = alias.name if alias.asname else bound
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                found[alias.asname or alias.name] = f"{node.module}.{alias.name}" if node.module or alias.asname else ""
        elif isinstance(node, ast.Assign) and (statement := ast.unparse(node)).startswith("logger = "):
            found["logger"] = statement
    return found


def _aliases(statement: re.Match[str]) -> str:
    """Return what is left of an import from a sibling, whose names are already there."""
    indent, names = statement.groups()
    lines = [f"{alias} = {name}" for name, alias in re.findall(r"(\w+) as (\w+)", re.sub("#.*", "", names))]
    return "".join(f"{indent}{line}\n" for line in lines or ["pass"] * bool(indent))
