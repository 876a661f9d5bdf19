"""Picks the default target, and refuses a GPU that will not do, before anything is built."""

from common import places
from common.errors import UsageError
from driver.toolchain import targets
from driver.toolchain.model import Request


def arch(target: str, device: int = 0) -> str | None:
    return next(iter(targets.named(target).gpus()[device:]), None)


def default_target(request: Request) -> str:
    """A GPU if one can be used, and else the simulator. It says why a GPU is passed over."""
    chosen, obstacle = targets.SIMULATOR, ""
    for target in targets.with_gpus():
        reason = target.lacks(request.hip) if target.gpus() else target.obstacle()
        present = arch(target.name, request.device)
        if present and request.arch.startswith("gfx") and not _loads(target, present, request.arch):
            reason = f"the GPU is a {present}"
        if target.gpus() and not reason:
            chosen = target.name
            break
        obstacle = obstacle or reason
    if obstacle:
        places.say_once(f"using {chosen}, since {obstacle}")
    return chosen


def _loads(target: targets.Target, gpu: str, archs: str) -> bool:
    return any(target.loads(gpu, each) for each in archs.split(","))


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
            f"{absent}; use --target isa, or `hipsweep pack --target {target}` to run on another "
            "machine"
        )
    if device >= len(present):
        listed = ", ".join(f"{number} ({name})" for number, name in enumerate(present))
        raise UsageError(f"there is no --device {device}; the visible GPUs are {listed}")
    if archs and not _loads(able, present[device], archs):
        raise UsageError(
            f"device {device} is a {present[device]}, which cannot run code for {archs}; "
            f"{mend} --arch {present[device]}, or choose another GPU with --device"
        )
