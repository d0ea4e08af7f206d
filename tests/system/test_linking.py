"""Objects in the hands of real linkers, unwinders and debuggers."""

import re

import pytest
from conftest import ROOT, run, stlc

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


def link(folder, target):
    """Links the tank into a library, and lets the linker drop all that it holds to be unused."""
    stlc("build", ROOT / "examples/tank", "-O0", "--target", target, "-o", "plant.o", cwd=folder)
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
