"""Splits the user's --flags, and refuses those under which the cells' rules would not hold.

The references assume IEEE arithmetic with subnormals, NaNs, infinities and signed zeros.
"""

import re
import shlex

from driver.common.errors import UsageError

_CONTRACT_CHANGES = {
    "allows fast math": (
        "Ofast|ffast-math|use_fast_math|ffp-model=(fast|aggressive)|funsafe-math-optimizations"
        "|fassociative-math|freciprocal-math|cl-fast-relaxed-math|cl-unsafe-math-optimizations"
    ),
    "assumes away NaNs, infinities or signed zeros": (
        "ffinite-math-only|fno-honor-(nans|infinities)|fno-signed-zeros|menable-no-(nans|infs)"
        "|cl-finite-math-only|cl-no-signed-zeros|mno-amdgpu-ieee"
    ),
    "flushes subnormals": (
        "ftz=true|f(gpu|cuda)-flush-denormals-to-zero|cl-denorms-are-zero|mdaz-ftz"
        "|fdenormal-fp-math(-f32)?=.*(preserve-sign|positive-zero).*"
    ),
    "allows approximate results": (
        "prec-(div|sqrt)=false|fapprox-func|f(gpu|cuda)-approx-transcendentals"
        "|fno-hip-fp32-correctly-rounded-divide-sqrt"
    ),
}


def split(flags: str) -> list[str]:
    try:
        return shlex.split(flags)
    except ValueError as error:
        raise UsageError(f"--flags: {str(error).lower()}; quote them as a shell would") from None


def check(flags: str) -> None:
    # nvcc also takes `--ftz true`, and lists of flags after -Xcompiler.
    text = re.sub(r" (true|false)\b", r"=\1", " ".join(split(flags)))
    for effect, names in _CONTRACT_CHANGES.items():
        if found := re.search(rf"(?:^|[ ,=])(--?(?:{names}))(?=$|[ ,])", text):
            raise UsageError(
                f"--flags: {found[1]} {effect}, so the cells' rules would not hold; leave it out"
            )
