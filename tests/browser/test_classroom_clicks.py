import nbformat
import pytest
from PIL import Image

from ordembed import Survey

pytestmark = pytest.mark.slow
expect = pytest.importorskip("playwright.sync_api").expect
PATIENCE = 120_000


def copy_notebook(root, folder, **values):
    notebook = nbformat.read(root / "notebooks" / "15_classroom.ipynb", 4)
    (cell,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", []))
    for name, value in ({"quick": True, "class_size": 2, "questions_each": 3} | values).items():
        head, line, tail = cell.source.partition(f"{name}: ")
        kind, _, rest = tail.partition(" = ")
        cell.source = f"{head}{line}{kind} = {value!r}  #{rest.partition('  #')[2]}"
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = []
    nbformat.write(notebook, folder / "class.ipynb")


def saved(page, count):
    status = page.get_by_text(f"Answers saved in answers.log: {count}", exact=True)
    expect(status).to_be_visible(timeout=PATIENCE)


def test_clicks_reach_the_log_and_outlive_a_rerun(lab, root, tmp_path):
    items = ["007", "=1+1", "<b>bold</b>", "$x_$", "plum"]
    copy_notebook(root, tmp_path, items=items, sheet="week1.xlsx")
    page = lab("class.ipynb")
    saved(page, 0)
    choices, clicked = page.locator(".ordembed-choice"), []
    for count in range(1, 7):
        anchor = page.locator(".widget-html h2").inner_text()
        clicked.append([anchor, choices.nth(count % 2).inner_text().strip()])
        choices.nth(count % 2).click()
        saved(page, count)
    page.get_by_role("button", name="Undo").click()
    saved(page, 5)
    expect(page.locator(".widget-html h2")).to_have_text(clicked.pop()[0])
    expect(page.locator("img.widget-image")).to_be_visible(timeout=PATIENCE)
    page.locator(".jp-OutputArea-output", has_text="Answers saved").screenshot(
        path=tmp_path / "names.png"
    )

    log = tmp_path / "classroom" / "answers.log"
    assert (
        Survey.resume(log).comparisons.to_frame()[["anchor", "nearer"]].values.tolist() == clicked
    )
    before = log.read_bytes()
    page.evaluate("window.jupyterapp.commands.execute('notebook:run-all-cells')")
    expect(page.get_by_text("Nothing was read: week1.xlsx")).to_be_visible(timeout=PATIENCE)
    saved(page, 5)
    assert log.read_bytes() == before


def test_pictures(lab, root, tmp_path):
    (tmp_path / "colours").mkdir()
    for colour in ("red", "orange", "gold", "green", "blue"):
        Image.new("RGB", (400, 300), colour).save(tmp_path / "colours" / f"{colour}.jpg")
    copy_notebook(root, tmp_path, pictures="colours")
    page = lab("class.ipynb")
    saved(page, 0)
    for count in range(1, 4):
        page.get_by_role("button", name="This one").first.click()
        saved(page, count)
    expect(page.locator("img.widget-image:visible")).to_have_count(4, timeout=PATIENCE)
    page.locator(".jp-OutputArea-output", has_text="Answers saved").screenshot(
        path=tmp_path / "pictures.png"
    )
    assert Survey.resume(tmp_path / "classroom" / "answers.log").n_answers == 3
