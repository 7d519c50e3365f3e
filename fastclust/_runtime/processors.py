"""What a processor can do, and which of the wheel's kernels it can run.

A processor is Numba's pair of a name and a list of features, which NUMBA_CPU_NAME and
NUMBA_CPU_FEATURES can set.
"""

import functools
from typing import Any, NamedTuple

# The levels of the x86-64 psABI, in LLVM's words.
_V2 = {"cx16", "popcnt", "sahf", "sse3", "sse4.1", "sse4.2", "ssse3"}
_V3 = _V2 | {"avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave"}
_V4 = _V3 | {"avx512bw", "avx512cd", "avx512dq", "avx512f", "avx512vl"}
_IMPLIED = {"x86-64-v2": _V2, "x86-64-v3": _V3, "x86-64-v4": _V4}
VNNI = "avx512vnni"


class Processor(NamedTuple):
    name: str
    features: str = ""

    @property
    def abilities(self) -> set[str]:
        listed = self.features.split(",")
        added, removed = ({f[1:] for f in listed if f.startswith(sign)} for sign in "+-")
        return (_IMPLIED.get(self.name, set()) | added) - removed


# Best first. No level has VNNI, without which the 8-bit screen loses most of its speed.
SHIPPED = Processor("x86-64-v4", f"+{VNNI}"), Processor("x86-64-v4"), Processor("x86-64-v3")


def target_of(codegen: Any) -> Processor:
    """The processor that Numba compiles for."""
    return Processor(*codegen.magic_tuple()[1:])


@functools.cache
def shipped_for(processor: Processor) -> Processor | None:
    """The level whose kernels this processor runs, beside any that it compiles for itself."""
    has = processor.abilities
    # Kernels with and without VNNI lay their panels out differently, so they must never be mixed.
    suits = (p for p in SHIPPED if p.abilities <= has and (VNNI in p.abilities) == (VNNI in has))
    return next(suits, None)
