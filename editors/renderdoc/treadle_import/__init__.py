"""A RenderDoc extension that turns a capture's dispatches into a treadle job. `treadle import` runs the same code."""

import os
import shutil
from typing import Any, List, Optional

from .capture import Capture, Refusal
from .job import import_capture

TITLE = "Export to treadle"


def export(context: Any, events: Optional[range]) -> None:
    window = context.Extensions()
    command = os.environ.get("TREADLE") or shutil.which("treadle")
    if not context.IsCaptureLoaded() or not command:
        missing = "Open a capture first." if command else "Put treadle on the PATH, or name it in the variable TREADLE."
        window.ErrorDialog(missing, TITLE)
        return
    folder = window.OpenDirectoryName("Choose an empty folder for the job", "")
    if not folder:
        return
    lines: List[str] = []

    def work(controller: Any) -> None:
        try:
            count = import_capture(Capture(controller), folder, command, events, {}, lines)
            lines.insert(0, f"Wrote {os.path.join(folder, 'job.yaml')}. Dispatches: {count}.")
        except (Refusal, OSError) as refusal:
            lines.insert(0, f"Nothing was written: {refusal}")
        finally:
            controller.SetFrameEvent(context.CurEvent(), True)

    context.Replay().BlockInvoke(work)
    window.MessageDialog("\n".join(lines), TITLE)


def register(version: str, context: Any) -> None:
    import qrenderdoc  # type: ignore[import-not-found]

    def export_all(context: Any, _: Any) -> None:
        export(context, None)

    def export_selected(context: Any, _: Any) -> None:
        export(context, range(context.CurEvent(), context.CurEvent() + 1))

    for label, action in (("All Dispatches...", export_all), ("Selected Dispatch...", export_selected)):
        context.Extensions().RegisterWindowMenu(qrenderdoc.WindowMenu.Tools, [TITLE, label], action)
