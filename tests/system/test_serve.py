import json

import pytest
from conftest import PROGRAM, eventually, stlc


def test_lockstep_writes_steps_and_reads(serve, program):
    server = serve(program, "--paused")
    reply = server.exchange(
        write={"I0.0": True, "DB5.r": 0.1}, step=7, read=["Q0.1", "DB5.scans", "DB5.r"]
    )
    assert reply["values"] == {"Q0.1": True, "DB5.scans": 7, "DB5.r": 0.1}
    assert reply["time_us"] == 60_000
    with pytest.raises(OSError, match="400"):
        server.exchange(write={"MW0": 1, "MB2": 300})
    assert (server["MW0"], server["DB5.scans"]) == (0, 7)
    server.exchange(paused=False)
    eventually(lambda: server["DB5.scans"] > 7)


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "http://example.test"}, {"Host": "example.test"}, {"Content-Type": "text/plain"}],
)
def test_another_site_cannot_write(serve, program, headers):
    server = serve(program)
    with pytest.raises(OSError, match="403|415"):
        server.exchange(headers, write={"M0.0": True})
    assert server["M0.0"] is False


def test_a_taken_port_is_named(serve, program):
    assert "taken" in stlc("serve", program, "--s7", str(serve(program).s7), code=1)


def test_a_refused_core_is_reported(program):
    assert "refused pinning" in stlc("serve", program, "--pin", "999", "--cycles", "3")


def test_retained_data_survives_a_kill_and_another_layout_is_refused(serve, program):
    file = program / "plant.retain"
    server = serve(program, "--retain", file)
    assert "another run" in stlc("serve", program, "--retain", file, code=1)
    server.exchange(write={"MB15": 7, "MB16": 8, "C2": 9, "DB5.r": 2.5})
    eventually(lambda: json.loads(file.read_text())["flags"].endswith("07"))
    server.process.kill()
    server.process.wait()
    server = serve(program, "--retain", file)
    assert [server[tag] for tag in ("MB15", "MB16", "C2", "DB5.r")] == [7, 0, 9, 2.5]
    server.stop()
    before = file.read_bytes()
    (program / "p.awl").write_text(PROGRAM.replace("r: REAL := 1.5", "r: DINT"))
    assert "another layout" in stlc("serve", program, "--retain", file, code=1)
    assert file.read_bytes() == before
