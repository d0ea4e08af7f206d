"""`serve` as a Modbus client, against a module of our own that can misbehave."""

import socketserver
import struct
import threading
import time

import pytest
from conftest import eventually, stlc

PROGRAM = """
ORGANIZATION_BLOCK OB 100 BEGIN L PIB 0; T MB 1 END_ORGANIZATION_BLOCK
ORGANIZATION_BLOCK OB 1 BEGIN
AN I 0.0; S M 0.0
SET; = Q 0.1; L 4660; T PQW 256; L 77; T PQW 500
END_ORGANIZATION_BLOCK
"""


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        while len(header := self.rfile.read(7)) == 7:
            transaction, _, length, _ = struct.unpack(">HHHB", header)
            reply = self.server.answer(self.rfile.read(length - 1))
            self.wfile.write(struct.pack(">HHHB", transaction, 0, len(reply) + 1, 0) + reply)


class Module(socketserver.ThreadingTCPServer):
    """Its inputs are always 1, and it answers as unit 0."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.functions = {2, 5, 6, 15, 16}
        self.exceptions = []
        self.delay = 0
        self.reads = 0
        self.coils, self.registers = {}, {}

    def answer(self, request):
        function, start, count = struct.unpack(">BHH", request[:5])
        time.sleep(self.delay)
        if function not in self.functions or self.exceptions:
            return bytes([function | 0x80, self.exceptions.pop() if self.exceptions else 1])
        if function == 2:
            self.reads += 1
            return b"\x02\x01\xff"
        if function == 5:
            self.coils[start] = count == 0xFF00
        elif function == 6:
            self.registers[start] = count
        elif function == 15:
            self.coils.update({start + n: bool(request[6] >> n & 1) for n in range(count)})
        else:
            self.registers.update(enumerate(struct.unpack(f">{count}H", request[6:]), start))
        return request[:5]

    def wait_for_polls(self):
        reads = self.reads
        eventually(lambda: self.reads > reads + 3)


@pytest.fixture
def module():
    with Module() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def rig(tmp_path, module):
    def write(more="", timeout="10s"):
        (tmp_path / "p.awl").write_text(PROGRAM)
        (tmp_path / "stlc.toml").write_text(f"""[[remote-io]]
            address = "localhost:{module.server_address[1]}"
            timeout = "{timeout}"
            discrete-inputs = {{ count = 8, at = "I 0.0" }}
            coils = {{ count = 3, at = "Q 0.0" }}
            holding-registers = {{ count = 123, at = "PQW 256" }}
            {more}""")
        return tmp_path

    return write


def test_the_inputs_are_there_before_the_cpu_starts(serve, rig, module):
    module.delay = 0.05
    server = serve(rig())
    eventually(lambda: server["Q0.1"])
    assert (server["M0.0"], server["MB1"]) == (False, 0xFF)


@pytest.mark.parametrize("single", [False, True])
def test_all_outputs_are_written_and_switched_off_at_the_end(serve, rig, module, single):
    module.functions = {2, 5, 6} if single else {2, 15, 16}
    server = serve(rig(f"single-writes = {str(single).lower()}"))
    eventually(lambda: module.registers.get(122) == 77 and module.coils[1])
    assert (module.registers[0], len(module.registers), module.coils[0]) == (4660, 123, False)
    server.stop()
    assert not any(module.registers.values()) and not any(module.coils.values())


@pytest.mark.parametrize("delay", [0.2, 0.4])
def test_a_slow_module_is_switched_off_too(serve, rig, module, delay):
    server = serve(rig())
    eventually(lambda: module.registers.get(0) and module.coils[1])
    module.delay = delay
    reads = module.reads
    eventually(lambda: module.reads > reads)
    assert "did not confirm" not in server.stop()[1]
    assert not any(module.registers.values()) and not any(module.coils.values())


def test_a_built_file_polls_its_modules(serve, rig, module, tmp_path):
    stlc("build", rig(), "-o", tmp_path / "p.o")
    serve(tmp_path / "p.o")
    eventually(lambda: module.coils.get(1))


def test_the_inputs_hold_while_a_module_is_busy(serve, rig, module):
    server = serve(rig())
    module.wait_for_polls()
    module.exceptions = [6] * 20
    eventually(lambda: not module.exceptions)
    module.wait_for_polls()
    assert (server.exchange()["mode"], server["M0.0"]) == ("RUN", False)


@pytest.mark.parametrize(
    ("code", "words"),
    [(6, "06, server device busy"), (2, "02, illegal data address"), (1, "single-writes")],
)
def test_a_lost_module_names_its_exception(serve, rig, module, code, words):
    module.exceptions = [code] * 100_000
    server = serve(rig(timeout="1s"))
    assert server.exchange()["mode"] == "STOP"
    assert words in server.stop()[1]
