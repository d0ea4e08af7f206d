//! `--dump-state`: the process images, the flags and the data blocks as JSON.

use serde_json::{Map, Value, json};
use stlc_runtime::Cpu;
use stlc_runtime::data::Area;

fn hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 0xF])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

pub fn render(cpu: &Cpu) -> String {
    format!("{:#}\n", to_json(cpu))
}

/// The areas leave out their trailing zeros, and the data blocks are whole.
fn to_json(cpu: &Cpu) -> Value {
    let area = |area| {
        let bytes = cpu.area(area);
        hex(&bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)])
    };
    let blocks = cpu
        .data_block_numbers()
        .into_iter()
        .filter_map(|number| Some((number.to_string(), hex(cpu.data_block(number)?).into())));
    let [inputs, outputs, flags] = [Area::Input, Area::Output, Area::Flag].map(area);
    json!({ "I": inputs, "Q": outputs, "M": flags, "DB": blocks.collect::<Map<_, _>>() })
}
