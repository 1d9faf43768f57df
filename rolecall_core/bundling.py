"""A checkpoint's code as a few flat files: one for each of rolecall's packages, and one for each module of a user's.

Each file is named by a digest of its own code and of all that it imports. So different code never shares a name.
"""

import hashlib
import inspect
import logging
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache
from graphlib import TopologicalSorter
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from .joining import join_modules

logger = logging.getLogger("rolecall")

_PACKAGES = ("rolecall_core", "modeling_rose", "modeling_noreventgen")
_IMPORT = re.compile(r"^([ \t]*)from ([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)


def has_source(cls: type) -> bool:
    """A class from a script, a notebook or a function cannot be imported from a copy of its file."""
    module = sys.modules.get(cls.__module__)
    is_file = str(getattr(module, "__file__", "")).endswith(".py")
    return cls.__module__ != "__main__" and is_file and hasattr(module, cls.__name__)


def bundle(*classes: type) -> tuple[str, dict[str, str]]:
    """Return the name of a module that offers these classes, and the code of it and of every module that it needs.

    transformers knows a class by a hash of the file that offers it and of that file's imports, and `AutoModel` keeps
    the first model class that it met for each config class. So the config must be offered along with its model.
    """
    bases = (base for cls in classes for base in cls.__mro__ if base is cls or _extends_rolecall(base))
    sources = _Sources({base.__module__: Path(inspect.getfile(base)) for base in bases if has_source(base)})
    plain = {unit: sources.code(unit, _stem) for unit in sources.units}
    names = {
        unit: _named(_stem(unit), code + "".join(sorted(plain[other] for other in sources.needs(unit))))
        for unit, code in plain.items()
    }
    imports = (f"from .{names[_unit(sources.homes[cls.__module__])]} import {cls.__name__}\n" for cls in classes)
    entry = '"""Classes that this checkpoint names, from the files beside this one."""\n\n' + "".join(imports)
    name = _named(classes[0].__name__, entry)
    return name, {name: entry} | {names[unit]: sources.code(unit, names.__getitem__) for unit in names}


class _Sources:
    """The files that some modules import, grouped in units: a package of rolecall's, or any other file."""

    def __init__(self, homes: Mapping[str, Path]) -> None:
        self.homes = homes
        self.texts: dict[Path, str] = {}
        self.units: dict[Path, dict[Path, list[Path]]] = defaultdict(dict)  # what each of a unit's files imports
        pending = list(homes.values())
        while pending:
            if (file := pending.pop()) not in self.texts:
                self.texts[file] = text = file.read_text(encoding="utf-8")
                found = (target for match in _IMPORT.finditer(text) for target, _ in self._targets(match, file))
                self.units[_unit(file)][file] = imported = [target for target in found if target]
                pending += (*imported, _unit(file))

    def needs(self, unit: Path) -> set[Path]:
        found, pending = set(), [unit]
        while pending:
            if (unit := pending.pop()) not in found:
                found.add(unit)
                pending += (_unit(target) for targets in self.units[unit].values() for target in targets)
        return found

    def code(self, unit: Path, name_of: Callable[[Path], str]) -> str:
        files = self.units[unit]
        order = TopologicalSorter({file: [to for to in files[file] if to in files] for file in sorted(files)})
        modules = {file.name: self._flat(file, name_of) for file in order.static_order()}
        return join_modules(_stem(unit), modules) if unit.parent.name in _PACKAGES else modules[unit.name]

    def _flat(self, file: Path, name_of: Callable[[Path], str]) -> str:
        def rewritten(match: re.Match[str]) -> str:
            lines = []
            for target, names in self._targets(match, file):
                is_sibling = target in self.units[_unit(file)]
                module = match[2] if target is None else "." if is_sibling else f".{name_of(_unit(target))}"
                lines.append(f"{match[1]}from {module} import {names}")
            return "\n".join(lines)

        return _IMPORT.sub(rewritten, self.texts[file])

    def _targets(self, statement: re.Match[str], importer: Path) -> list[tuple[Path | None, str]]:
        """Return the file from which the statement's names come, or None where that does not travel."""
        _, module, names = statement.groups()
        if module in ("rolecall", *_PACKAGES) and "\\" not in names:
            listed = filter(None, map(str.strip, re.sub(r"#.*|[()]", "", names).split(",")))
            values = {name: getattr(import_module(module), name.split()[0], None) for name in listed}
            return [(_packaged(getattr(value, "__module__", "")), name) for name, value in values.items()]
        if module.startswith("."):
            rest = module.lstrip(".")
            path = importer.parents[len(module) - len(rest) - 1].joinpath(*rest.split("."))
            if not rest or any((path / f"{name}.py").is_file() for name in re.findall(r"\w+", names)):
                _warn_of(statement[0].strip(), importer.name)
                return [(None, names)]
            return [(next(filter(Path.is_file, (path.with_suffix(".py"), path / "__init__.py")), None), names)]
        return [(self.homes.get(module) or _packaged(module), names)]


@cache
def _warn_of(statement: str, file: str) -> None:
    logger.warning(
        "The checkpoint's own code will not load, since `%s` in %s imports a whole module, which transformers cannot "
        "follow. Write `from .module import name` instead, and save again.",
        statement,
        file,
    )


def _extends_rolecall(cls: type) -> bool:
    # By name, since a checkpoint's own code has its own copy of each class.
    return any(base.__name__ in ("SavesCode", "EventPipeline") for base in cls.__mro__)


def _packaged(module: str) -> Path | None:
    spec = find_spec(module) if module.partition(".")[0] in _PACKAGES else None
    return Path(spec.origin) if spec and spec.origin else None


def _unit(file: Path) -> Path:
    return file.with_name("__init__.py") if file.parent.name in _PACKAGES else file


def _stem(unit: Path) -> str:
    return unit.parent.name if unit.stem == "__init__" else re.sub(r"_[0-9a-f]{8}$", "", unit.stem)


def _named(stem: str, code: str) -> str:
    return f"{stem}_{hashlib.sha256(code.encode()).hexdigest()[:8]}"
