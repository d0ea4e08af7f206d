"""A STEP 7 archive of any size: OB 1 calls function after function, each with a DB of its own."""

import random
import struct
import zipfile
from pathlib import Path

OB, DB, FC = 8, 10, 12
CELL_BYTES = 10
MEMO_BYTES = 512
FUNCTIONS_PER_GROUP = 50
RUNGS = 20
WORDS = 20
END = bytes.fromhex("6500")
PART_COLUMNS = (
    "OBJECTID SUBBLKTYP BLKLANG ATTRIBUTE AGRESERVED PASSWORD LOCDATALEN "
    "MC5CODE MC5LEN SSBPART SSBLEN ADDINFO ADDLEN"
)

Block = tuple[int, int, bytes]


def table(columns: str, rows: list[list[int]]) -> bytes:
    names = columns.split()
    sizes = (len(rows), 33 + 32 * len(names), 1 + CELL_BYTES * len(names))
    header = struct.pack("<4xIHH20x", *sizes)
    fields = b"".join(struct.pack("<16sB15x", name.encode(), CELL_BYTES) for name in names)
    lines = (" " + "".join(f"{cell:{CELL_BYTES}}" for cell in row) for row in rows)
    return header + fields + b"\r" + "".join(lines).encode()


def words(*values: int) -> bytes:
    return struct.pack(f">{len(values)}H", *values)


def call(function: int) -> bytes:
    return words(0xFB70, function, 0x700B, 2)


def function(number: int, rng: random.Random) -> bytes:
    """Each rung is `A I; AN M; = M; L DBW; L constant; +I; T DBW`."""
    code = words(0xFB78, number)
    for _ in range(RUNGS):
        for opcode in (0x0010, 0x00B0, 0x4130):
            code += words(opcode + rng.randrange(8), rng.randrange(256))
        source, target = (2 * rng.randrange(WORDS) for _ in range(2))
        code += words(0x7E42, source, 0x3003, rng.randrange(100), 0x7900, 0x7E46, target)
    return code + END


def program(size: int) -> list[Block]:
    rng = random.Random(size)
    leaves = range(1, size // 2 + 1)
    blocks = [(FC, number, function(number, rng)) for number in leaves]
    blocks += [(DB, number, rng.randbytes(2 * WORDS)) for number in leaves]
    groups = range(0, len(leaves), FUNCTIONS_PER_GROUP)
    callers = range(len(leaves) + 1, len(leaves) + 1 + len(groups))
    for number, start in zip(callers, groups):
        calls = b"".join(map(call, leaves[start : start + FUNCTIONS_PER_GROUP]))
        blocks.append((FC, number, calls + END))
    return [*blocks, (OB, 1, b"".join(map(call, callers)) + END)]


def write(path: Path, size: int) -> None:
    """With a few more than `size` blocks."""
    memos = bytearray(MEMO_BYTES)

    def memo(contents: bytes) -> list[int]:
        number = len(memos) // MEMO_BYTES
        memos.extend(b"\xff\xff\x08\x00" + struct.pack("<I", len(contents) + 8) + contents)
        memos.extend(bytes(-len(memos) % MEMO_BYTES))
        return [number, len(contents)]

    listed, parts = [], []
    for key, (kind, number, contents) in enumerate(program(size)):
        rows = b"\x05\x04" * WORDS if kind == DB else b""
        interface = struct.pack("<B2xH2x", 5 if kind == DB else 1, len(rows)) + rows
        listed.append([key, kind, number])
        parts.append([key, kind, 1, 1, 1, 0, 20, *memo(contents), *memo(interface), 0, 0])
    folder = "ombstx/offline/00000001"
    files = {
        "plant.s7p": b"",
        "hrs/S7RESOFF.DBF": table("ID NAME RSRVD4_L", [[1, 1, 0]]),
        "hrs/linkhrs.lnk": struct.pack("<10I", 0, 0, 1, 0, 0, 0, 0x116001, 1, 0x1E, 0),
        f"{folder}/BAUSTEIN.DBF": table("ID TYP NUMMER", listed),
        f"{folder}/SUBBLK.DBF": table(PART_COLUMNS, parts),
        f"{folder}/SUBBLK.DBT": bytes(memos),
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
