"""Sphinx's settings for `make docs`. The source folder is the repository, so that links work there and here alike."""

import re
import sys
from importlib.metadata import version as installed_version
from pathlib import Path

from docutils import nodes
from sphinx.addnodes import pending_xref

sys.path.insert(0, str(Path(__file__).parent))

from references import api_reference, command_reference

project = html_title = "planfit"
release = installed_version("planfit")
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs", "docs/*.md"]
exclude_patterns = [".*", "build", "src", "tests"]
myst_heading_anchors = 3
highlight_language = "none"
smartquotes = False  # it would turn the -- of a flag into a dash

default_role = "literal"  # docstrings put code in single backticks
autodoc_member_order = "bysource"
autodoc_default_options = {"members": True, "exclude-members": "view, learned_type"}
python_use_unqualified_type_names = True
maximum_signature_line_length = 100
napoleon_use_ivar = True
napoleon_custom_sections = [
    (title, "params_style")
    for title in (
        "Columns",
        "Columns of candidates",
        "Columns of participants",
        "Columns of towers",
        "Columns of trials",
        "Files",
        "Formats",
        "Refusals",
    )
]
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_static_path = html_css_files = ["wrap.css"]
html_show_search_summary = False  # it fetches pages, which a browser refuses from disk
html_show_copyright = html_show_sphinx = html_copy_source = False

CONTENTS = {
    "Start here": ["docs/concepts"],
    "Tutorials": [
        "docs/own-tower-data",
        "docs/own-domain",
        "docs/profiles",
        "docs/own-model",
        "docs/run-an-experiment",
        "docs/live",
        "docs/papers",
    ],
    "Look up": [
        "docs/results",
        "docs/importing",
        "docs/comparing",
        "docs/models",
        "docs/mazes",
        "docs/tasks",
        "docs/experiments",
        "docs/limits",
    ],
    "Reference": ["docs/commands", "docs/api"],
    "Project": ["CHANGELOG", "CONTRIBUTING"],
}


def contents():
    return "".join(
        f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{'\n'.join(pages)}\n```\n"
        for caption, pages in CONTENTS.items()
    )


GENERATED = {"README": contents, "docs/api": api_reference, "docs/commands": command_reference}


def append_generated(app, page, source):
    if page in GENERATED:
        source[0] += "\n" + GENERATED[page]()


def link_public_names(app, tree):
    """`planfit.NAME` in a page leads to the API reference. A name that is not there fails the build."""
    for code in list(tree.findall(nodes.literal)):
        if re.fullmatch(r"planfit\.(?![A-Z]+$)[\w.]+", name := code.astext()):
            link = pending_xref("", code.deepcopy(), refdomain="py", reftype="obj", reftarget=name, refwarn=True)
            code.replace_self(link)


def setup(app):
    app.connect("source-read", append_generated)
    app.connect("doctree-read", link_public_names)
