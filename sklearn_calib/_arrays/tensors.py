"""Give torch the few array API names that it lacks, without importing it.

array-api-compat would do this, but merely having it installed makes scikit-learn 1.6
fail to import its estimator checks, which would break our users' own test suites.
"""

import sys
from typing import Any


def is_tensor(values: Any) -> bool:
    """Tell whether `values` is a torch tensor."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(values, torch.Tensor)


class TorchNamespace:
    """torch's functions, as the array API standard spells them."""

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.modules["torch"], name)

    def astype(self, x: Any, dtype: Any, *, copy: bool = True) -> Any:
        return x.to(dtype, copy=copy)

    def max(self, x: Any, *, axis: int | tuple[()] = ()) -> Any:
        return x.amax(dim=axis)

    def nonzero(self, x: Any) -> Any:
        return x.nonzero(as_tuple=True)

    def take(self, x: Any, indices: Any, *, axis: int = 0) -> Any:
        return x.index_select(axis, indices)

    def take_along_axis(self, x: Any, indices: Any, *, axis: int) -> Any:
        return x.gather(axis, indices)
