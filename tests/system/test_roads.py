"""The same program, settings and inputs leave the same memory on every road to a CPU."""

import csv
import json
import shutil
import struct
import urllib.error
from pathlib import Path

import pytest
import stlc as package
from conftest import BUILD, ROOT, run, stlc

SCANS = 40
# The wait that I4.0 starts is longer than a cycle, and the scans then catch up with their grid.
ROWS = [
    (1, "IW0", 1),
    (3, "DB1.DBD4", 13),
    (9, "IW0", 100),
    (20, "I4.0", 1),
    (21, "I4.0", 0),
    (30, "IW0", 3),
]


@pytest.fixture
def plant(tmp_path):
    shutil.copytree(Path(__file__).parent / "roads", tmp_path / "plant")
    stlc("build", "plant", "-o", "plant.o", "--header", "plant.h", cwd=tmp_path)
    stlc("build", "plant", "-o", "plant.stlb", "--target", "bytecode", cwd=tmp_path)
    library = [BUILD / "libstlcrt.a", "-lm", "-lpthread", "-ldl"]
    run("cc", "-I", ROOT / "capi", "-I.", "plant/host.c", "plant.o", *library, cwd=tmp_path)
    return tmp_path


def dumped(file):
    state = json.loads(file.read_text())
    return [state["Q"].ljust(8, "0"), state["M"].ljust(48, "0"), state["DB"]["1"]]


def by_command(folder, *arguments):
    stlc("run", *arguments, "--dump-state", "state.json", cwd=folder)
    return dumped(folder / "state.json")


def by_inputs(folder, rows, *arguments):
    tags = sorted({tag for _, tag, _ in rows})
    with (folder / "in.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, ["cycle", *tags])
        writer.writeheader()
        writer.writerows({"cycle": scan, tag: value} for scan, tag, value in rows)
    return by_command(folder, *arguments, "--cycles", str(SCANS), "--inputs", "in.csv")


def by_python(*paths, **settings):
    plc = package.Plc(*paths, **settings)
    for scan, tag, value in ROWS:
        plc.run(cycles=scan - plc.scans)
        plc[tag] = value
    plc.run(cycles=SCANS - plc.scans)
    areas = [bytes(plc[f"{area}B{n}"] for n in range(size)) for area, size in [("Q", 4), ("M", 24)]]
    return [data.hex() for data in [*areas, plc["DB1"]]]


def by_c(folder, rows, *arguments):
    def bits(tag, value):
        return int.from_bytes(struct.pack(">f", value), "big") if "DBD" in tag else value

    text = "".join(f"{scan} {tag} {bits(tag, value)}\n" for scan, tag, value in rows)
    return run(folder / "a.out", str(SCANS), *arguments, input=text).split()


def by_lockstep(serve, folder, program):
    files = ["--record", folder / f"{program}.jsonl", "--dump-state", folder / "live.json"]
    server, scans = serve(folder / program, "--paused", *files), 0
    for scan, tag, value in ROWS:
        scans = server.exchange(step=scan - scans)["scans"]
        server.exchange(write={tag: value})
    server.exchange(step=SCANS - scans)
    server.stop()
    return dumped(folder / "live.json")


def test_every_road_leaves_the_same_memory(serve, plant):
    expected = by_inputs(plant, ROWS, "plant")
    outputs, flags, data = expected
    assert (outputs, flags[:12]) == ("0000001a", "000700060008")
    assert data[8:28] == "41500000" + "0402c4e00000" and data[28:36] == "24030106"

    roads = {"C": by_c(plant, ROWS, "scans")}
    for program in ["plant", "plant.o", "plant.stlb"]:
        roads[f"run {program}"] = by_inputs(plant, ROWS, program)
        roads[f"Python {program}"] = by_python(plant / program)
        roads[f"lockstep {program}"] = by_lockstep(serve, plant, program)
        roads[f"replay {program}"] = by_command(
            plant, "plant/p.awl", "--replay", f"{program}.jsonl"
        )
    assert roads == dict.fromkeys(roads, expected)


def test_a_clock_of_ones_own_keeps_the_order(plant):
    rows = [row for row in ROWS if row[1] != "I4.0"]
    assert by_c(plant, rows, "clock") == by_inputs(plant, rows, "plant")


def test_every_road_overrides_a_built_files_settings_alike(plant):
    text = "cycle-time = '50ms'\nob.35.period = '7ms'\nrestart = 'warm'\naccus = 4"
    (plant / "other.toml").write_text(text)
    expected = by_inputs(plant, ROWS, "plant.o", "other.toml")
    assert expected != by_inputs(plant, ROWS, "plant.o")
    assert by_c(plant, ROWS, "scans", text) == expected
    assert by_python(plant / "plant.o", plant / "other.toml") == expected
    settings = {"cycle_time": 0.05, "ob": {35: {"period": "7ms"}}, "restart": "warm"}
    assert by_python(plant / "plant", **settings) == expected


def test_every_road_refuses_what_needs_compiling(plant):
    assert "`accus` changes" in run(plant / "a.out", "1", "scans", "accus = 2", code=1)
    assert "line 2: unknown" in run(plant / "a.out", "1", "scans", "\nclock = 1", code=1)
    with pytest.raises(package.CompileError, match="built already"):
        package.Plc(plant / "plant.o", accus=2)
    with pytest.raises(ValueError, match="priority must be 2 to 26"):
        package.Plc(plant / "plant", ob={35: {"priority": 99}})


def python_values(text):
    """The literal, and what a Python or JSON user would write for it."""
    try:
        return [text, json.loads(text.lower())]
    except ValueError:
        return [text]


def test_http_and_python_take_and_refuse_what_tests_do(serve):
    folder = ROOT / "tests/values"
    server, plc = serve(folder, "--paused"), package.Plc(folder)
    rows = [row.split("\t") for row in (folder / "rules.tsv").read_text().splitlines()[1:]]
    for tag, text, bits_at, outcome in rows:
        for value in python_values(text):
            if "#16#" in outcome:
                plc[bits_at] = "16#0"
                plc[tag] = value
                server.exchange(write={bits_at: "16#0"})
                server.exchange(write={tag: value})
                assert plc[bits_at] == server[bits_at] == int(outcome.split("#")[2], 16), tag
                continue
            with pytest.raises(urllib.error.HTTPError) as refusal:
                server.exchange(write={tag: value})
            assert outcome in json.load(refusal.value)["error"]
            with pytest.raises(ValueError, match=outcome):
                plc[tag] = value


def test_a_recording_outlasts_its_symbols(serve, tmp_path):
    (tmp_path / "p.awl").write_text("L MD 24; T MD 28; L MW 40; T MW 42")
    (tmp_path / "stlc.toml").write_text("symbols = { Sp = 'MD 24 : REAL', Held = 'MW 40 : INT' }")
    files = ["--record", tmp_path / "r.jsonl", "--dump-state", tmp_path / "live.json"]
    server = serve(tmp_path, *files)
    server.exchange(write={"Sp": 13}, force={"Held": -2}, step=1)
    server.exchange(release=["Held"], write={"MW40": 7}, step=1)
    server.stop()
    (tmp_path / "stlc.toml").write_text("symbols.Sp = 'MD 32 : DINT'")
    stlc("run", ".", "--replay", "r.jsonl", "--dump-state", "again.json", cwd=tmp_path)
    assert "41500000" in (tmp_path / "live.json").read_text()
    assert (tmp_path / "live.json").read_text() == (tmp_path / "again.json").read_text()
