"""Give torch and JAX what they lack of the array API, without importing them.

array-api-compat would do this, but merely having it installed makes scikit-learn 1.6
fail to import its estimator checks, which would break our users' own test suites.
"""

import sys
from typing import Any


def is_tensor(values: Any) -> bool:
    """Tell whether `values` is a torch tensor."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(values, torch.Tensor)


def is_jax(values: Any) -> bool:
    """Tell whether `values` is a JAX array."""
    jax = sys.modules.get("jax")
    return jax is not None and isinstance(values, jax.Array)


class JaxNamespace:
    """JAX's functions, with its widest float for the float64 that it may not have."""

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.modules["jax"].numpy, name)

    @property
    def float64(self) -> Any:
        return self.result_type(float)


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
