"""Seeded one-line changes to an STL source, of the kinds that an engineer makes."""

import random
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

Rewrite = Callable[[re.Match[str]], str]

OPERAND = r'(?=\s+["#A-Z])'
START = r"^(\s*(?:\w+:)?\s*)"
OPPOSITES = {"A": "AN", "AN": "A", "U": "UN", "UN": "U", "O": "ON", "ON": "O", "S": "R", "R": "S"}
NEIGHBOURS = {">": ">=", ">=": ">", "<": "<=", "<=": "<", "==": ">=", "<>": ">"}


def next_bit(match: re.Match[str]) -> str:
    return f"{match[1]}{(int(match[2]) + 1) % 8}"


def next_number(match: re.Match[str]) -> str:
    return f"{match[1]}{int(match[2]) + 1}"


def opposite(match: re.Match[str]) -> str:
    return match[1] + OPPOSITES[match[2]]


RULES: dict[str, list[tuple[str, Rewrite]]] = {
    "contact": [
        (START + r"(AN?|UN?|ON?)" + OPERAND, opposite),
        (START + r"[AU](N?)" + OPERAND, lambda match: f"{match[1]}O{match[2]}"),
        (r"^(\s*(?:AN?|UN?|ON?)\s+[IEQAM]\s+\d+\.)(\d)", next_bit),
    ],
    "coil": [
        (START + r"([SR])" + r'(?=\s+["#IEQAMD])', opposite),
        (START + r"=" + r'(?=\s+["#QAMD])', lambda match: match[1] + "S"),
        (r"^(\s*[=SR]\s+[QAM]\s+\d+\.)(\d)", next_bit),
    ],
    "comparison": [
        (START + r"(>=|<=|==|<>|>|<)(?=[IDR])", lambda match: match[1] + NEIGHBOURS[match[2]]),
    ],
    "constant": [(r"^(\s*L\s+(?:L#|C#)?)(-?\d+)(?=\s*;)", next_number)],
    "timer preset": [(r"^(.*S5T#)([1-9]\d*)", next_number)],
    "parameter": [
        (r"^(.*:= *)(TRUE|FALSE)(?= *[,)])", lambda match: f"{match[1]}{match[2] != 'TRUE'}"),
        (r"^(.*:= *(?:L#)?)(-?\d+)(?= *[,)])", next_number),
        (r"^(.*:= *(?:[IEQAML]|.*DBX) +\d+\.)(\d)(?= *[,)])", next_bit),
    ],
}


class Mutant(NamedTuple):
    kind: str
    line: int
    text: str

    def applied_to(self, lines: list[str]) -> list[str]:
        return [*lines[: self.line], self.text, *lines[self.line + 1 :]]


def mutants_of(kind: str, lines: list[str]) -> list[Mutant]:
    return [
        Mutant(kind, number, re.sub(pattern, rewrite, line, count=1))
        for number, line in enumerate(lines)
        for pattern, rewrite in RULES[kind]
        if re.search(pattern, line) and not line.lstrip().startswith(("//", "TITLE"))
    ]


def draw(lines: list[str], seed: str) -> Iterator[Mutant]:
    """The kinds take turns, for as long as the source has lines of them."""
    rng = random.Random(seed)
    pools = [mutants_of(kind, lines) for kind in RULES]
    for pool in pools:
        rng.shuffle(pool)
    while any(pools):
        yield from (pool.pop() for pool in pools if pool)


def with_contacts_swapped(lines: list[str]) -> tuple[list[str], int]:
    """Swaps the last two of each row of AND contacts that has no OR before it in its network."""
    is_contact = re.compile(r'\s*[AU]N?\s+["#A-Z][^(]*;').match
    swapped, count, has_or = list(lines), 0, False
    for number, line in enumerate(lines[:-2]):
        if line.startswith(("NETWORK", "BEGIN")):
            has_or = False
        has_or |= bool(re.match(r"\s*(\w+:)?\s*[OX]", line))
        ends_row = is_contact(lines[number + 1]) and not is_contact(lines[number + 2])
        if is_contact(line) and ends_row and not has_or:
            swapped[number], swapped[number + 1] = lines[number + 1], line
            count += 1
    return swapped, count
