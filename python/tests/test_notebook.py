"""The package in a real kernel."""

import re
from pathlib import Path

import nbformat
from jupyter_client.manager import start_new_kernel
from lab import Provider, panel, wait_until
from nbclient import NotebookClient

import understudy

EXAMPLE = Path(__file__).parent.parent / "examples" / "corrected_estimate.ipynb"


def too_keen(prompt: str) -> str:
    """Knows that coffee drinkers like the flask more, and overrates everybody."""
    coffees = re.search(r"coffees_a_day: (\d)", prompt)
    return str(min(5, 3 + int(coffees[1]))) if coffees else "4"


def test_the_example_corrects_a_biased_model(provider: Provider) -> None:
    provider.script = too_keen
    notebook = nbformat.read(EXAMPLE, as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in code)
    (parameters,) = (cell for cell in code if "parameters" in cell.metadata.get("tags", []))
    parameters.source = 'model = "lab/model"'

    NotebookClient(notebook, timeout=120).execute()

    printed = "".join(output.get("text", "") for cell in code for output in cell.outputs)
    assert "Warning" not in printed
    figures = re.findall(r"\d\.\d\d", printed[printed.index("All 300 customers") :])
    truth, simulated, corrected, low, high = map(float, figures)
    assert low < min(truth, corrected) <= max(truth, corrected) < high < simulated - 1
    assert high - low < 0.5
    assert "<iframe" in code[-1].outputs[0].data["text/html"]


def test_interrupting_the_kernel_pauses_the_run(provider: Provider) -> None:
    provider.gate.clear()
    manager, kernel = start_new_kernel()
    try:
        kernel.execute(f"import understudy; understudy.run({panel(size=20, quotas={'a': {'b': 1}})!r})")
        wait_until(lambda: provider.prompts)
        manager.interrupt_kernel()
        while (reply := kernel.get_shell_msg(timeout=60))["msg_type"] != "execute_reply":
            pass
        assert reply["content"]["ename"] == "KeyboardInterrupt"
    finally:
        kernel.stop_channels()
        manager.shutdown_kernel(now=True)

    run = understudy.attach()
    assert (run.state, run.reason) == ("paused", "user")
    provider.gate.set()
    assert len(run.resume().results) == len(provider.prompts) == 20
