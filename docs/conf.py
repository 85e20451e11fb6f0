"""The static site: the README, the committed notebooks, the claims and this manual."""

import shutil
from importlib.resources import files
from pathlib import Path

from sphinx.application import Sphinx

project = html_title = "ordembed"
copyright = "2026, the ordembed developers"
extensions = ["myst_nb"]
html_theme = "furo"
html_static_path = html_css_files = ["site.css"]
html_copy_source = False

root_doc = "README"
include_patterns = ["README.md", "docs/*.md", "notebooks/*.ipynb", "figures/*.md", "data/*.md"]
nb_execution_mode = "off"
nb_render_markdown_format = "myst"
nb_mime_priority_overrides = [("html", "text/plain", 1000)]
myst_enable_extensions = ["dollarmath", "html_image"]
myst_dmath_double_inline = True
myst_heading_anchors = 3

# MathJax comes from Jupyter's own package, so that the site needs no network to build or to read.
mathjax_path = "mathjax/MathJax.js?config=TeX-AMS-MML_HTMLorMML-full"
mathjax2_config = {"HTML-CSS": {"fonts": ["STIX-Web"], "imageFont": None}}
myst_update_mathjax = False

CONTENTS = {
    "Course": "notebooks/*",
    "Results": "figures/claims",
    "Manual": "docs/*\ndata/README",
}


def add_contents(app: Sphinx, name: str, source: list[str]) -> None:
    """Give the README the site's navigation, which would be noise in the repository."""
    if name == root_doc:
        for caption, pages in CONTENTS.items():
            source[0] += (
                f"\n```{{toctree}}\n:hidden:\n:glob:\n:caption: {caption}\n\n{pages}\n```\n"
            )


def finish(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        site = Path(app.outdir)
        mathjax = str(files("jupyter_server_mathjax") / "static")
        shutil.copytree(mathjax, site / "_static" / "mathjax", dirs_exist_ok=True)
        shutil.copyfile(site / "README.html", site / "index.html")


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_contents)
    app.connect("build-finished", finish)
