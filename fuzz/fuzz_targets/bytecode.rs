//! Any bytes behind a good header and checksum, loaded and run.
#![no_main]

use stlc_runtime::{Cpu, CpuConfig, Program, Restart, abi, bytecode, image};

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let header = [abi::VERSION, body.len() as u32, image::checksum(body)].map(u32::to_le_bytes);
    let Ok(program) = Program::load(&[&bytecode::MAGIC, header.as_flattened(), body].concat())
    else {
        return;
    };
    // Larger ones are allowed to take their time.
    if program.image().sizes().watchdog <= 1_000 && program.image().layout.size() <= 4 << 20 {
        let Ok(mut cpu) = Cpu::new(&program, CpuConfig::default()) else { return };
        _ = cpu
            .restart(Restart::Cold)
            .and_then(|()| (0..3).try_for_each(|_| cpu.scan()))
            .map_err(|halt| halt.to_string());
        let tags = &program.image().tags;
        let named = tags.symbols.keys().filter_map(|name| tags.resolve(name).ok());
        for tag in tags.io_tags().into_iter().chain(named) {
            _ = cpu.read(&tag).map(|value| (value.display(tag.ty), cpu.write(&tag, &value)));
        }
        _ = (cpu.messages(), cpu.survived_errors(), cpu.retained());
    }
});
