import ast
import inspect
import subprocess
import sys
from pathlib import Path

import pytest

import sklearn_calib as sc

#: A layer may import only those before it.
LAYERS = [
    "_formats",
    "_arrays",
    "_inputs",
    "_maps",
    "_metrics",
    "_uncertainty",
    "_wrapping",
    "_estimators",
    "_displays",
    "_report",
]
SOURCES = sorted(Path(sc.__file__).parent.glob("*/*.py"))


def imports(path):
    return [
        node
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom)
    ]


def test_all_lists_the_public_names():
    assert set(sc.__all__) == {name for name in vars(sc) if not name.startswith("_")}


@pytest.mark.parametrize(
    "name",
    [
        name
        for name in sc.__all__
        if inspect.isclass(getattr(sc, name)) or inspect.isfunction(getattr(sc, name))
    ],
)
def test_public_objects_have_an_example_and_a_page(name):
    assert ">>>" in getattr(sc, name).__doc__
    assert f"   {name}\n" in (Path(__file__).parents[1] / "docs" / "api.md").read_text(
        "utf-8"
    )


def test_imports_point_down_the_layers():
    depth = {name: i for i, name in enumerate(LAYERS)}
    for path in SOURCES:
        for node in imports(path):
            assert (
                node.level < 2
                or depth[node.module.split(".")[0]] <= depth[path.parent.name]
            ), path


def test_one_private_name_of_scikit_learn():
    nodes = [
        node
        for path in SOURCES
        for node in imports(path)
        if node.module and node.module.startswith("sklearn")
    ]
    names = {
        part
        for node in nodes
        for part in [*node.module.split("."), *(alias.name for alias in node.names)]
    }
    assert {name for name in names if name.startswith("_")} == {"_safe_indexing"}


def test_importing_loads_no_optional_library():
    code = "import sys, sklearn_calib; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "sklearn_calib" in loaded
    assert not {"matplotlib", "torch", "dask"} & set(loaded)
