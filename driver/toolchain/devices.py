"""Picks the default target, and refuses a GPU that will not do, before anything is built."""

import functools

from driver.common.errors import UsageError
from driver.toolchain import places, targets

_say_once = functools.cache(places.say)


def arch(target: str, device: int = 0) -> str | None:
    return next(iter(targets.named(target).gpus()[device:]), None)


def default_target(hip: str = "", otherwise: str = targets.WITHOUT_A_GPU) -> str:
    """A GPU if one can be used. It says why one that is there is passed over."""
    chosen, obstacle = otherwise, ""
    for target in targets.with_gpus():
        reason = target.lacks(hip) if target.gpus() else target.obstacle()
        if target.gpus() and not reason:
            chosen = target.name
            break
        obstacle = obstacle or reason
    if obstacle:
        _say_once(f"using {chosen}, since {obstacle}")
    return chosen


def require(target: str, device: int, archs: str = "", mend: str = "") -> None:
    """Refuses a GPU that is not there, or that cannot load code for these architectures."""
    able = targets.named(target)
    if not able.on_gpu:
        return
    present = able.gpus()
    if not present:
        absent = f"no {target.upper()} GPU answers here"
        if able.obstacle():
            raise UsageError(f"{absent}, since {able.obstacle()}")
        raise UsageError(
            f"{absent}; use --target emu, or `hipsweep pack --target {target}` to run on another "
            "machine"
        )
    if device >= len(present):
        listed = ", ".join(f"{number} ({name})" for number, name in enumerate(present))
        raise UsageError(f"there is no --device {device}; the visible GPUs are {listed}")
    if archs and not any(able.loads(present[device], each) for each in archs.split(",")):
        raise UsageError(
            f"device {device} is a {present[device]}, which cannot run code for {archs}; "
            f"{mend} --arch {present[device]}, or choose another GPU with --device"
        )
