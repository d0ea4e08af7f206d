from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from os import PathLike
from typing import Any, Literal

class CompileError(Exception): ...
class Fault(Exception): ...
class Stopped(Fault): ...
class ProgramWarning(UserWarning): ...

class Plc:
    def __init__(
        self,
        *paths: str | PathLike[str],
        program: int | str | None = None,
        stub_missing: bool = False,
        bytecode: bool = False,
        every_scan: bool = False,
        engine: Literal["native", "bytecode"] | None = None,
        optimize: bool | None = None,
        accus: Literal[2, 4] | None = None,
        mnemonics: Literal["en", "de"] | None = None,
        encoding: str | None = None,
        test_instructions: bool | None = None,
        allow: Iterable[str] | None = None,
        symbols: dict[str, str] | None = None,
        sizes: dict[str, int] | None = None,
        cycle_time: float | str | None = None,
        max_cycle_time: float | str | None = None,
        restart: Literal["warm", "cold"] | None = None,
        clock_byte: int | None = None,
        disable_ob: Iterable[int] | None = None,
        start_date: datetime | str | None = None,
        retentive: dict[str, int] | None = None,
        ob: dict[int, dict[str, Any]] | None = None,
    ) -> None: ...
    def __getitem__(self, tag: str) -> Any: ...
    def __setitem__(self, tag: str, value: bool | float | str | bytes) -> None: ...
    def scan(self) -> None: ...
    def run(
        self,
        *,
        seconds: float | None = None,
        cycles: int | None = None,
        on_scan: Callable[[Plc], object] | None = None,
    ) -> None: ...
    def restart(self, *, cold: bool = False) -> None: ...
    def snapshot(self) -> bytes: ...
    def restore(self, snapshot: bytes) -> None: ...
    def stub(
        self, block: str, function: Callable[[dict[str, Any]], Mapping[str, Any] | None]
    ) -> None: ...
    @property
    def scans(self) -> int: ...
    @property
    def executed_scans(self) -> int: ...
    @property
    def time(self) -> float: ...
    @property
    def running(self) -> bool: ...
    @property
    def survived_errors(self) -> int: ...
    @property
    def warnings(self) -> list[str]: ...
