"""A backbone's own code: it runs only when trusted, and travels in the checkpoint."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from transformers.dynamic_module_utils import get_class_from_dynamic_module
from transformers.utils import cached_file

from .bundling import bundle
from .errors import RolecallError
from .mending import mended, supply_old_functions
from .standalone import SIBLING_IMPORT

TRUST_REMEDY = "If you trust its code, add --trust-remote-code (in Python, trust_remote_code=True)."

_trusted: ContextVar[tuple[str, dict[str, Any]] | None] = ContextVar("trusted", default=None)


class OwnCode(dict[str, str]):
    """Names the backbone's "model" class and perhaps its "config" class, as `module.Class`, and holds their code.

    config.json gets the names alone, and gives them back as a plain dict. So no setting can bring code in.
    """

    def __init__(self, references: Mapping[str, str], modules: Mapping[str, str]) -> None:
        super().__init__(references)
        self.modules = modules

    @classmethod
    def of_backbone(cls, name: str, references: Mapping[str, str]) -> "OwnCode":
        """Import a pretrained backbone's classes, which runs their code, and take a copy of it."""
        supply_old_functions()
        classes = {part: get_class_from_dynamic_module(reference, name) for part, reference in references.items()}
        entry, modules = bundle(*classes.values())
        return cls({part: f"{entry}.{found.__name__}" for part, found in classes.items()}, modules)

    def classes(self) -> tuple[Any, Any]:
        """Run the code, and return the config class and the model class."""
        supply_old_functions()
        with tempfile.TemporaryDirectory() as parent:  # transformers imports from a copy in its cache
            (folder := Path(parent, "rolecall_backbone")).mkdir()
            self.write(folder)
            found: Any = {part: get_class_from_dynamic_module(reference, folder) for part, reference in self.items()}
        return found.get("config", found["model"].config_class), mended(found["model"])

    def write(self, folder: Path) -> None:
        for module, code in self.modules.items():
            (folder / f"{module}.py").write_bytes(code.encode())


@contextmanager
def trusting(checkpoint: tuple[str, dict[str, Any]] | None) -> Iterator[None]:
    """Let the model that is built meanwhile read its backbone's code from this folder or Hub id, with these options."""
    token = _trusted.set(checkpoint)
    try:
        yield
    finally:
        _trusted.reset(token)


def with_code(references: Any) -> OwnCode:
    """Give a config's names their code, from the checkpoint that is being loaded, if that is trusted."""
    if hasattr(references, "modules"):  # not `isinstance`, since each checkpoint has its own copy of the class
        return references
    if (checkpoint := _trusted.get()) is None:
        raise RolecallError(f"This checkpoint's backbone runs only on its own code, which it carries. {TRUST_REMEDY}")
    (name, hub), modules = checkpoint, {}
    pending = [reference.partition(".")[0] for reference in references.values()]
    while pending:
        if not (module := pending.pop()).isidentifier():
            raise RolecallError(f'{name}: config.json gives "{module}" as a file of its backbone. Restore config.json.')
        if module not in modules:
            try:
                code = Path(str(cached_file(name, f"{module}.py", **hub))).read_bytes()
            except OSError as error:
                raise RolecallError(
                    f"{name} lacks {module}.py, which is part of its backbone's code. Copy or download it again."
                ) from error
            modules[module] = code.decode()
            pending += map(bytes.decode, SIBLING_IMPORT.findall(code))
    return OwnCode(references, modules)
