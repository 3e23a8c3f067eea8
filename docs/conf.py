"""Build the manual with ``sphinx-build -W docs docs/_build``."""

import sklearn_calib

project = "sklearn_calib"
release = sklearn_calib.__version__
copyright = "2027, the sklearn_calib developers"
extensions = [
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autosummary",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["_build"]
html_theme = "furo"
html_title = "sklearn_calib"
default_role = "py:obj"
myst_heading_anchors = 3
numpydoc_show_class_members = False
templates_path = ["_templates"]
exclude_patterns += templates_path
sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "gallery",
    "within_subsection_order": "FileNameSortKey",
    "download_all_examples": False,
    "write_computation_times": False,
}
