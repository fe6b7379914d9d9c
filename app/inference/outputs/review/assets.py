"""The page's style sheets and scripts, each joined into one text that a file can hold."""

import re
from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

_HERE = Path(__file__).parent


def _joined(files: Iterable[Path]) -> str:
    return "\n".join(file.read_text(encoding="utf-8") for file in files)


STYLE = _joined(_HERE / f"styles/{name}.css" for name in ("theme", "overview", "workspace"))

# Joined, the modules share one scope, so they need no imports and may repeat no top-level name.
SCRIPT = re.sub(r"(?m)^import .*\n", "", _joined(sorted(_HERE.glob("scripts/*.js"))))


def policy_hash(script: str) -> str:
    """How a Content-Security-Policy allows this inline script and no other."""
    return f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'"
