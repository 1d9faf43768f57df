"""Turn text into events: what happened, the word that says so, and who fills each role."""

import gc
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from modeling_noreventgen import NorEventGenConfig, NorEventGenForEventGeneration, NorEventGenProcessor
    from modeling_rose import RoseConfig, RoseForMultiEventArgExtraction, RoseProcessor, RoseSelfAttention
    from rolecall.scoring.scorer import score
    from rolecall_core.errors import RolecallError

    from .data.dataset_dict import FEATURES, load_dataset
    from .extraction.checkpoints import load
    from .pages.analysis import analyze
    from .pages.explanation import explain
    from .pages.view import render
    from .scoring.metric_folders import metric_path
    from .training.callback import EventCallback
    from .training.untrained import new_model

__version__ = "0.1.0"
__all__ = [
    "FEATURES",
    "EventCallback",
    "NorEventGenConfig",
    "NorEventGenForEventGeneration",
    "NorEventGenProcessor",
    "RolecallError",
    "RoseConfig",
    "RoseForMultiEventArgExtraction",
    "RoseProcessor",
    "RoseSelfAttention",
    "analyze",
    "explain",
    "load",
    "load_dataset",
    "metric_path",
    "new_model",
    "render",
    "score",
]

# Each name is imported on first use, so that `import rolecall` does not import torch.
_HOMES = {
    "EventCallback": "rolecall.training.callback",
    "FEATURES": "rolecall.data.dataset_dict",
    "RolecallError": "rolecall_core.errors",
    "analyze": "rolecall.pages.analysis",
    "explain": "rolecall.pages.explanation",
    "load": "rolecall.extraction.checkpoints",
    "load_dataset": "rolecall.data.dataset_dict",
    "metric_path": "rolecall.scoring.metric_folders",
    "new_model": "rolecall.training.untrained",
    "render": "rolecall.pages.view",
    "score": "rolecall.scoring.scorer",
    **{name: "modeling_rose" for name in __all__ if name.startswith("Rose")},
    **{name: "modeling_noreventgen" for name in __all__ if name.startswith("NorEventGen")},
}


class _InstalledModels:
    """Python looks in the working directory first, where a checkpoint of rolecall 0.1.0 has a modeling_rose.py."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        is_model = name in ("modeling_rose", "modeling_noreventgen")
        return PathFinder.find_spec(name, [str(Path(__file__).parents[1])]) if is_model else None


sys.meta_path.insert(0, _InstalledModels())


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rolecall' has no attribute {name!r}")
    # Importing torch and transformers makes a million objects that last, which the collector would walk many times.
    is_paused = gc.isenabled() and _HOMES[name] not in sys.modules
    if is_paused:
        gc.disable()
    try:
        return getattr(import_module(_HOMES[name]), name)
    finally:
        if is_paused:
            gc.enable()
