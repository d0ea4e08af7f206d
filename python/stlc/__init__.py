"""Runs Siemens STEP 7 STL programs in virtual time."""

from ._native import CompileError, Fault, Plc, ProgramWarning, Stopped

__all__ = ["CompileError", "Fault", "Plc", "ProgramWarning", "Stopped"]
