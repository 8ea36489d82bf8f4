"""What `treadle import` runs. The request is JSON in $TREADLE_IMPORT, since RenderDoc passes a script no arguments."""

import json
import os
import sys
from typing import Any, Dict, List


def answer(request: Dict[str, Any], warnings: List[str]) -> Dict[str, Any]:
    sys.path.insert(0, request["home"])
    try:
        from treadle_import.capture import Refusal, ReplayRefusal, opened
        from treadle_import.job import import_capture
    except ImportError as missing:
        if missing.name != "renderdoc":
            raise
        return {"lacks_renderdoc": True}
    events = range(request["first_event"], request["last_event"] + 1)
    try:
        with opened(request["capture"]) as capture:
            count = import_capture(capture, request["folder"], request["command"], events, request["shaders"], warnings)
    except (Refusal, OSError) as refusal:
        return {"error": str(refusal), "is_device": isinstance(refusal, ReplayRefusal)}
    return {"dispatch_count": count}


def main() -> None:
    request = json.loads(os.environ["TREADLE_IMPORT"])
    if not os.environ.get("DISPLAY") and not os.environ.get("WAYLAND_DISPLAY"):
        os.environ.setdefault("EGL_PLATFORM", "surfaceless")
    warnings: List[str] = []
    result = answer(request, warnings)
    with open(request["report"], "w", encoding="utf-8") as report:
        json.dump(dict(result, warnings=warnings), report)
    sys.exit(0)  # which also keeps RenderDoc from opening its window


if "TREADLE_IMPORT" in os.environ:
    main()
