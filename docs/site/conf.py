"""`make docs` builds the README, the manual and the API reference as one site."""

from pathlib import Path

from sphinx import addnodes
from sphinx.ext import napoleon

from teamgym import __version__

project, release = "teamgym", __version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinxcontrib.mermaid"]
root_doc = "docs/site/index"
include_patterns = ["README.md", "docs/**"]
html_theme, html_title, html_show_copyright = "furo", "teamgym", False

myst_heading_anchors = 4
myst_fence_as_directive = ["mermaid"]
mermaid_height = "auto"

default_role = "code"
autodoc_default_options = dict.fromkeys(("members", "undoc-members", "show-inheritance"), True)
autodoc_default_options["exclude-members"] = "model_config"
autodoc_member_order = "bysource"
python_maximum_signature_line_length = 90


def read_sections(_app, what, _name, _object, _options, lines):
    """Understand Args, Returns and Raises. In an attribute's text, a colon doesn't end a type."""
    if what not in ("attribute", "data", "property"):
        settings = napoleon.Config(napoleon_use_ivar=True)
        lines[:] = napoleon.GoogleDocstring(lines, settings).lines()


def unlink_folders(app, page):
    """A site has no page for a folder of the repository, so a link to one becomes its text."""
    for link in list(page.findall(addnodes.pending_xref)):
        target = Path(app.srcdir, app.env.docname).parent / link["reftarget"]
        if link["reftype"] == "myst" and "/" in link["reftarget"] and target.is_dir():
            link.replace_self(link.children)


def setup(app):
    app.connect("autodoc-process-docstring", read_sections)
    app.connect("doctree-read", unlink_folders)
