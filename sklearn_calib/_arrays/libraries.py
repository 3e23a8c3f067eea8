"""Take arrays of any library as they come, and move results to and from NumPy."""

from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .lazy import ALL, Lazy, Selection, row_position, source_of
from .tensors import JaxNamespace, TorchNamespace, is_jax, is_tensor

#: Whatever a user may pass: a list, a frame, a tensor.
ArrayLike: TypeAlias = Any
#: An array of any array API library, on any device, or a lazy matrix.
Array: TypeAlias = Any
Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]


def namespace(array: Array) -> Any:
    """Return the module whose functions work on `array`."""
    if isinstance(array, np.ndarray):
        return np
    array = source_of(array)
    if is_tensor(array):
        return TorchNamespace()
    return JaxNamespace() if is_jax(array) else array.__array_namespace__()


def is_foreign(values: ArrayLike) -> bool:
    """Tell whether `values` is an array that is to stay in its own library."""
    if isinstance(values, (np.ndarray, np.generic)):
        return False
    return is_tensor(values) or hasattr(type(values), "__array_namespace__")


def on_host(array: Array) -> bool:
    """Tell whether blocks of `array` are worked in NumPy.

    Those of a JAX array are, wherever it lives: by default JAX has no float64.
    """
    if isinstance(array, np.ndarray):
        return True
    array = source_of(array)
    return (
        array.is_cpu
        if is_tensor(array)
        else isinstance(array, np.ndarray) or is_jax(array)
    )


def as_numbers(values: ArrayLike, name: str) -> Array:
    """Return `values` as a real array, without copying one that already is."""
    if type(values) is np.ndarray and values.dtype.kind == "f":
        return values
    if is_foreign(values) or isinstance(values, Lazy):
        return values.detach() if is_tensor(values) else values
    try:
        is_masked = isinstance(values, np.ma.MaskedArray)
        array = (
            values.astype(np.float64).filled(np.nan)
            if is_masked
            else np.asarray(values)
        )
        if array.dtype.kind == "c":
            raise TypeError("Complex data not supported")
        return array if array.dtype.kind in "fiub" else array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{name} must be a dense, rectangular array of real numbers with no "
            f"missing value or label in it: {error}"
        ) from error


def as_floats(array: Array) -> Array:
    """Return `array` as float32 or float64, the types in which blocks are worked."""
    if isinstance(array, Lazy):
        array = array[ALL, ...]
    xp = namespace(array)
    if array.dtype == xp.float64 or array.dtype == xp.float32:
        return array
    return xp.astype(array, xp.float32 if _is_half(array) else xp.float64)


def to_host(values: ArrayLike) -> NDArray[Any]:
    """Return `values` as a NumPy array."""
    if type(values) is np.ndarray:
        return values
    if isinstance(values, Lazy):
        values = values[ALL, ...]
    if is_tensor(values):
        return (as_floats(values) if _is_half(values) else values).numpy(force=True)
    if is_jax(values) or not is_foreign(values):
        return np.asarray(values)
    return np.from_dlpack(values, device="cpu")


def host_view(array: Array) -> Array:
    """Return a CPU tensor or a JAX array as NumPy's, and any other array as it is.

    A tensor in half precision stays one, since converting it would copy it whole.
    """
    if isinstance(array, np.ndarray):
        return array
    if is_tensor(array):
        is_shared = on_host(array) and not _is_half(array)
        return array.numpy(force=True) if is_shared else array
    return np.asarray(array) if is_jax(array) else array


def select(matrix: Array, rows: Selection, columns: slice = ALL) -> Array:
    """Return some rows and columns of `matrix` as a real array."""
    if isinstance(matrix, Lazy):
        return matrix.read(rows, columns)
    part = matrix if columns == ALL else matrix[:, columns]
    # NumPy's take would first copy all of an array that is not contiguous.
    if isinstance(rows, slice) or isinstance(part, np.ndarray):
        return part[rows, ...]
    return take(part, rows, axis=0)


def take(array: Array, indices: Integers, axis: int) -> Array:
    """Return some rows or columns of `array`, in its own library and on its device."""
    if isinstance(array, Lazy):
        return (take_lazily if axis == 0 else _reorder_lazily)(array, indices)
    return namespace(array).take(array, to_device(indices, array), axis=axis)


def take_lazily(matrix: Array, indices: Integers) -> Lazy:
    """Return some rows of `matrix`, which are copied only as they are read."""
    view = host_view(matrix)
    return Lazy(
        lambda rows, columns: select(
            view, indices[rows].astype(np.intp, copy=False), columns
        ),
        (len(indices), *matrix.shape[1:]),
        source_of(matrix),
        lambda row: row_position(matrix, int(indices[row])),
    )


def _reorder_lazily(matrix: Lazy, order: Integers) -> Lazy:
    return replace(
        matrix,
        read=lambda rows, columns: take(matrix.read(rows, ALL), order[columns], axis=1),
        shape=(matrix.shape[0], len(order)),
    )


def to_device(values: NDArray[Any], like: Array, dtype: Any = None) -> Array:
    """Return NumPy `values` in the library and on the device of `like`."""
    like = source_of(like)
    if isinstance(like, np.ndarray):
        return np.asarray(values, dtype=dtype)
    # torch refuses read-only arrays and negative strides.
    values = np.require(values, requirements=["C", "W"])
    # The devices that share a JAX array need not divide another shape among them.
    device = None if is_jax(like) and len(like.devices()) > 1 else like.device
    return namespace(like).asarray(values, dtype=dtype, device=device)


def _is_half(array: Array) -> bool:
    return "float16" in str(array.dtype)  # bfloat16 too
