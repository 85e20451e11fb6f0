"""The project's files agree with each other."""

import ast
import re
import tomllib
from graphlib import TopologicalSorter

import pytest
import yaml

import ordembed
from ordembed.files import PACKAGE, atomic, write_text


@pytest.fixture(scope="module")
def project(root):
    return tomllib.loads((root / "pyproject.toml").read_text())["project"]


def test_the_conda_environment_follows_pyproject(root, project):
    environment = yaml.safe_load((root / "environment.yml").read_text())
    listed = {d.replace("-base", "") for d in environment["dependencies"] if isinstance(d, str)}
    tools = {"python" + project["requires-python"], "pip", "pytest", "hypothesis"}
    assert listed == set(project["dependencies"]) | tools
    assert environment["channels"] == ["conda-forge", "nodefaults"]


def test_every_dependency_is_pinned(root, project):
    def name(requirement):
        return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")

    pins = (root / "constraints.txt").read_text().splitlines()[1:]
    assert all(re.fullmatch(r"[\w.-]+==[\w.]+", pin) for pin in pins)
    wanted = sum(project["optional-dependencies"].values(), project["dependencies"])
    assert set(map(name, wanted)) <= set(map(name, pins))


def test_one_version(root, project):
    citation = yaml.safe_load((root / "CITATION.cff").read_text())
    assert project["version"] == citation["version"] == ordembed.__version__


def test_the_manual_lists_every_public_name(root):
    page = (root / "docs" / "api.md").read_text()
    assert [name for name in ordembed.__all__ if f"`{name}" not in page] == []


def test_imports_run_one_way():
    """Between the top-level modules and packages there is no cycle, and algorithms never plot."""
    parts = {path.stem for path in PACKAGE.iterdir()}
    needs = {}
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("ordembed"):
                names = node.module.split(".")[1:2] or [alias.name for alias in node.names]
                needs.setdefault(part, set()).update(set(names) & parts - {part})
    order = list(TopologicalSorter(needs).static_order())
    assert order.index("comparisons") < order.index("embedding") < order.index("queries")
    for algorithms in ("embedding", "dissimilarity", "queries", "diagnostics"):
        assert not needs[algorithms] & {"plotting", "plots", "course", "experiments", "runner"}


def test_a_failed_write_keeps_the_old_file(tmp_path):
    write_text(tmp_path / "a.txt", "good")
    with pytest.raises(RuntimeError), atomic(tmp_path / "a.txt") as scratch:
        scratch.write_text("half")
        raise RuntimeError
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("a.txt", "good")]
