"""Objects in the hands of real linkers, unwinders and debuggers."""

import platform
import re

import pytest
from conftest import BUILD, ROOT, run, stlc

MACOS = ["-flavor", "darwin", "-platform_version", "macos", "11.0", "11.0", "-dylib", "-dead_strip"]
ELF = ["-flavor", "gnu", "-shared", "--gc-sections", "--eh-frame-hdr", "-z", "text", "-o", "linked"]
WINDOWS = ["-flavor", "link", "/dll", "/noentry", "/opt:ref", "/export:stlc_run", "/out:linked"]
LINKS = {
    "x86_64-unknown-linux-gnu": ELF,
    "aarch64-unknown-linux-gnu": ELF,
    "riscv64gc-unknown-linux-gnu": ELF,
    "x86_64-apple-darwin": [*MACOS, "-arch", "x86_64", "-o", "linked"],
    "aarch64-apple-darwin": [*MACOS, "-arch", "arm64", "-o", "linked"],
    "x86_64-pc-windows-msvc": WINDOWS,
}

STATIC = [BUILD / "libstlcrt.a", "-lm", "-lpthread", "-ldl"]

# At -O0, FC 1 is long enough to be cut into pieces.
NESTED = f"""
FUNCTION FC 2: VOID BEGIN L MD 0; SIN; T MD 4; CALL SFC 64 (RET_VAL := MD 8) END_FUNCTION
FUNCTION FC 1: VOID BEGIN
{"L MD 0; L 1.5; *R; T MD 0; L MW 12; L IW 0; *I; T MW 12; " * 60}
CALL FC 2
END_FUNCTION
ORGANIZATION_BLOCK OB 1 BEGIN CALL FC 1 END_ORGANIZATION_BLOCK
"""

# Interrupts a scan after every instruction, as a profiler might, and walks the stack with libgcc's
# unwinder, which unlike gdb never guesses. Each walk must find the same registers in main.
STEPPER = r"""
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unwind.h>
#include "plant.h"

typedef struct { _Unwind_Word stack, saved[6]; } Registers;
static Registers first;
static int steps, bad_walks;
int main(int, char **);

static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *argument) {
    static const int saved[] = {3, 6, 12, 13, 14, 15};
    Registers *found = argument;
    if (_Unwind_GetRegionStart(frame) != (_Unwind_Ptr)main) return _URC_NO_REASON;
    found->stack = _Unwind_GetCFA(frame);
    for (int i = 0; i < 6; i++) found->saved[i] = _Unwind_GetGR(frame, saved[i]);
    return _URC_END_OF_STACK;
}

static void on_step(int signal) {
    Registers found = {0};
    _Unwind_Backtrace(visit, &found);
    if (steps++ == 0) first = found;
    if (!found.stack || memcmp(&found, &first, sizeof found)) bad_walks++;
}

/* The frame pointer is set by now, so the pushes do not mislead the unwinder. */
static void scan_stepwise(StlcCpu *cpu) {
    __asm__ volatile("pushfq; orq $0x100, (%rsp); popfq");
    stlc_scan(cpu);
    __asm__ volatile("pushfq; andq $~0x100, (%rsp); popfq");
}

int main(int count, char **arguments) {
    static uint8_t bytes[1 << 22];
    StlcProgram *program = count == 1
        ? stlc_program()
        : stlc_program_load(bytes, fread(bytes, 1, sizeof bytes, fopen(arguments[1], "rb")));
    StlcCpu *cpu = stlc_cpu_create(program, 10000);
    if (stlc_restart(cpu, false) != STLC_OK || stlc_scan(cpu) != STLC_OK) return 1;
    signal(SIGTRAP, on_step);
    scan_stepwise(cpu);
    printf("%d %d", steps, bad_walks);
}
"""

SCANNER = r"""
#include "plant.h"

int main(void) {
    StlcCpu *cpu = stlc_cpu_create(stlc_program(), 10000);
    return stlc_restart(cpu, false) || stlc_scan(cpu);
}
"""


def link(folder, target):
    """Links a library, and lets the linker drop all that it holds to be unused."""
    (folder / "p.awl").write_text(NESTED)
    stlc("build", "p.awl", "-O0", "--target", target, "-o", "plant.o", cwd=folder)
    warnings = run("lld", *LINKS[target], "plant.o", cwd=folder)
    assert warnings == ""
    return folder / "linked"


def text_section(file):
    """Its address, and its bytes."""
    name = re.search(r" (\.text|__text) ", run("llvm-objdump", "--section-headers", file))[1]
    dump = run("llvm-objdump", "--full-contents", f"--section={name}", file)
    rows = re.findall(r"^ ([0-9a-f]+) (.{35})", dump, re.MULTILINE)
    return int(rows[0][0], 16), bytes.fromhex("".join(digits for _, digits in rows))


@pytest.mark.parametrize("target", LINKS)
def test_dead_stripping_keeps_the_whole_text(tmp_path, target):
    _, linked = text_section(link(tmp_path, target))
    _, built = text_section(tmp_path / "plant.o")
    assert linked == built


def described_routines(file, target):
    """The address of each routine that the unwind data knows."""
    if "windows" in target:
        dump = run("llvm-readobj", "--unwind", file)
        starts = re.findall(r"StartAddress:.*\(0x(\w+)\)", dump)
    else:
        starts = re.findall(r" FDE .* pc=(\w+)", run("llvm-dwarfdump", "--eh-frame", file))
    return sorted(int(start, 16) for start in starts)


@pytest.mark.parametrize("target", LINKS)
def test_each_routine_has_unwind_data_after_linking(tmp_path, target):
    lld_version = int(re.search(r"LLD (\d+)", run("lld", "-flavor", "gnu", "--version"))[1])
    if "apple" in target and lld_version < 15:
        pytest.skip("this lld garbles every __eh_frame, even LLVM's own")
    library = link(tmp_path, target)
    text, _ = text_section(library)
    symbols = run("llvm-nm", "--numeric-sort", tmp_path / "plant.o")
    offsets = re.findall(r"^(\w+) [tT] _?(?:stlc_run|OB_|FB_|FC_)", symbols, re.MULTILINE)
    assert len(offsets) >= 4
    assert described_routines(library, target) == [text + int(offset, 16) for offset in offsets]


def build_host(folder, main, level, *flags):
    (folder / "p.awl").write_text(NESTED)
    (folder / "main.c").write_text(main)
    stlc("build", "p.awl", level, "-o", "plant.o", "--header", "plant.h", cwd=folder)
    arguments = ["-I", ROOT / "capi", "-Wl,--gc-sections", *flags, "main.c", "plant.o", *STATIC]
    assert run("cc", *arguments, cwd=folder) == ""
    return folder / "a.out"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it steps with x86's trap flag")
@pytest.mark.parametrize("level", ["-O0", "-O1"])
def test_a_stack_walk_reaches_main_from_every_instruction_of_a_scan(tmp_path, level):
    host = build_host(tmp_path, STEPPER, level)
    for command in [[host], [host, tmp_path / "plant.o"]]:
        steps, bad_walks = map(int, run(*command).split())
        assert steps > 500
        assert bad_walks == 0


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_gdb_names_the_blocks_between_a_service_and_main(tmp_path, linker):
    host = build_host(tmp_path, SCANNER, "-O0", f"-fuse-ld={linker}")
    request = re.search(r"\S*stlc_runtime6native7request\S*", run("llvm-nm", host))[0]
    commands = ["tbreak FC_2", "run", f"break {request}", "continue", "backtrace"]
    output = run("gdb", "--batch", "--nx", *(f"--ex={command}" for command in commands), host)
    frames = re.findall(r"^#\d+ +(?:0x\w+ in )?(\S+)", output, re.MULTILINE)
    assert "request" in frames[0], output
    assert frames[1:6] == ["FC_2", "FC_1_piece_1", "FC_1", "OB_1", "stlc_run"], output
    assert frames[-1] == "main", output
