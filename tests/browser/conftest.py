import json
import os
import secrets
import subprocess
import sys
import time

import pytest


@pytest.fixture
def lab(tmp_path, page):
    """``lab(name)`` opens a notebook of ``tmp_path`` in its own JupyterLab and runs every cell."""
    home, token = tmp_path / ".jupyter", secrets.token_hex()
    kernel = home / "data" / "kernels" / "python3"
    kernel.mkdir(parents=True)
    argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec = {"argv": argv, "display_name": "Python 3", "language": "python"}
    (kernel / "kernel.json").write_text(json.dumps(spec))
    settings = home / "config" / "lab" / "user-settings" / "@jupyterlab" / "notebook-extension"
    settings.mkdir(parents=True)
    (settings / "tracker.jupyterlab-settings").write_text('{"windowingMode": "none"}')
    folders = {
        "JUPYTER_CONFIG_DIR": home / "config",
        "JUPYTER_DATA_DIR": home / "data",
        "JUPYTER_PATH": home / "data",
        "JUPYTER_RUNTIME_DIR": home / "runtime",
        "IPYTHONDIR": home / "ipython",
    }
    command = [
        *(
            sys.executable,
            "-m",
            "jupyterlab",
            "--no-browser",
            "--allow-root",
            "--expose-app-in-browser",
        ),
        *("--ip=127.0.0.1", "--port=0", f"--IdentityProvider.token={token}"),
        # Without these, JupyterLab looks for news, updates and extensions on the internet.
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    environment = os.environ | {name: str(folder) for name, folder in folders.items()}
    with (home / "server.txt").open("w") as output:
        server = subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=output)

    def run_all(name):
        (record,) = (home / "runtime").glob("jpserver-*.json")
        page.goto(f"{json.loads(record.read_text())['url']}doc/tree/{name}?token={token}")
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
        )
        page.evaluate("window.jupyterapp.commands.execute('notebook:run-all-cells')")
        return page

    try:
        deadline = time.monotonic() + 120
        while "is running at" not in (said := (home / "server.txt").read_text()):
            assert server.poll() is None and time.monotonic() < deadline, said
            time.sleep(0.2)
        yield run_all
    finally:
        server.terminate()
        server.wait(60)
