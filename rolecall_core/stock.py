"""Whether a model is just as its config describes it, so that a faster route would compute the same."""

from typing import Any

from torch import nn

# transformers leaves hooks of its own on a model that was once asked for hidden states. They only read.
_LIBRARY_HOMES = ("transformers.", "torch.nn.modules.")


def is_stock(model: Any, own_homes: tuple[str, ...] = ()) -> bool:
    """It is not, with an adapter, a hook, a subclass, a patched method or weights of another kind.

    `own_homes` name further modules, by how they begin, whose classes and hooks count as stock.
    """
    if nn.modules.module._global_forward_hooks or nn.modules.module._global_forward_pre_hooks:
        return False
    homes, plain = (*_LIBRARY_HOMES, *own_homes), (nn.Parameter, model.dtype, model.device)

    def is_plain(module: nn.Module) -> bool:
        hooks = (*module._forward_pre_hooks.values(), *module._forward_hooks.values())
        code = (type(module), type(module).forward, *(getattr(hook, "func", hook) for hook in hooks))
        return (
            all(str(getattr(part, "__module__", None)).startswith(homes) for part in code)
            and not module.training
            and "forward" not in vars(module)
            and all((type(w), w.dtype, w.device) == plain for w in module._parameters.values() if w is not None)
        )

    return all(map(is_plain, model.modules()))
