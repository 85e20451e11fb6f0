import subprocess
import sys
from urllib.parse import unquote, urlsplit

import pytest

pytestmark = pytest.mark.slow


def test_every_page_shows_its_maths_figures_and_links_offline(root, tmp_path, page):
    pytest.importorskip("myst_nb")
    site = tmp_path / "site"
    command = [sys.executable, "-m", "sphinx", "-q", "-W", "-c", root / "docs", root, site]
    built = subprocess.run(command, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr

    requested, formulas = [], 0
    page.on("request", lambda request: requested.append(request.url))
    pages = [site / "index.html", *site.glob("[ndf]*/*.html")]
    assert len(pages) > len(list(root.glob("notebooks/*.ipynb")))
    for path in pages:
        page.goto(path.as_uri())
        if count := page.locator("article span.math, article div.math").count():
            page.wait_for_function(f"document.querySelectorAll('.MathJax').length >= {count}")
            formulas += count
        assert page.locator(".MathJax_Error, .merror, .noError").count() == 0, path.name
        assert page.evaluate("[...document.images].every(image => image.naturalWidth)"), path.name
        for link in map(urlsplit, page.evaluate("[...document.links].map(link => link.href)")):
            assert link.scheme != "file" or (site / unquote(link.path)).exists(), (path.name, link)
    assert formulas > 100
    assert [url for url in requested if not url.startswith(("file:", "data:", "about:"))] == []
