"""How many bits an integer is known to need, which decides how the back end treats it."""

from driver.scan.operations import Operation

_DEPTH = 6  # as far as LLVM looks
_OF_CALLS = {"__ockl_get_local_id": 10, "__ockl_get_local_size": 16}


def width(value: Operation) -> int:
    return int(value.type.rpartition("i")[2].rstrip(">"))


def unsigned(value: Operation, depth: int = _DEPTH) -> int:
    """Those below its leading zeros."""
    whole = width(value)
    if value.constant:
        return max((int(lane) % (1 << whole)).bit_length() for lane in value.constant)
    if value.callee or not depth:
        return _OF_CALLS.get(value.detail, whole)

    def of(position: int) -> int:
        return unsigned(value.operands[position], depth - 1)

    match value.opcode:
        case "zext" | "trunc" | "udiv":
            return min(of(0), whole)
        case "and" | "urem":
            return min(of(0), of(1))
        case "or" | "xor":
            return max(of(0), of(1))
        case "select":
            return max(of(1), of(2))
        case "add":
            return min(max(of(0), of(1)) + 1, whole)
        case "mul":
            return min(of(0) + of(1), whole)
        case "lshr":
            return max(of(0) - shift(value), 0)
        case "shl" if shift(value):
            return min(of(0) + shift(value), whole)
    return whole


def signed(value: Operation, depth: int = _DEPTH) -> int:
    """Its sign and those below the copies of its sign."""
    if value.constant:
        return max(
            (~lane if lane < 0 else lane).bit_length() + 1 for lane in map(int, value.constant)
        )
    if depth and value.opcode in ("sext", "ashr"):
        inner = signed(value.operands[0], depth - 1)
        return max(inner - shift(value), 1) if value.opcode == "ashr" else inner
    return min(unsigned(value, depth) + 1, width(value))


def shift(value: Operation) -> int:
    """A shift's count, or 0 if that is no constant."""
    return int(min(value.operands[1].constant, default=0))
