"""What the properties may assume of this processor."""

import platform

# Elsewhere SciPy's build fuses multiply-adds, so its ties fall differently.
SAME_ROUNDING = platform.machine().lower() in ("x86_64", "amd64")
