//! A value change dump, for GTKWave and its like.

use std::collections::{HashMap, HashSet};
use std::io;

use stlc_runtime::Tag;
use stlc_runtime::data::{Elementary, Micros, Type, Value};
use vcd::{IdCode, TimescaleUnit, VarType};

use super::{Sink, Watcher};
use crate::files::Draft;

pub(super) struct VcdFile {
    draft: Draft,
    ids: Vec<IdCode>,
}

/// A VCD word is ASCII and ends at a blank. `$` starts a keyword, and brackets after a name give a bit range.
fn as_word(text: &str) -> String {
    let safe = |character: char| match character {
        '[' => '(',
        ']' => ')',
        '$' | '\\' => '_',
        _ if character.is_ascii_graphic() => character,
        _ => '_',
    };
    deunicode::deunicode_with_tofu(text, "_")
        .chars()
        .filter(|&character| character != '"')
        .map(safe)
        .collect()
}

/// Gives each tag a name of its own.
#[derive(Default)]
struct Names {
    taken: HashSet<String>,
    /// How often each word has been asked for.
    counts: HashMap<String, u32>,
}

impl Names {
    fn take(&mut self, tag: &Tag) -> String {
        let word = as_word(&tag.name);
        let count = self.counts.entry(word.clone()).or_default();
        let mut name = word.clone();
        while name.is_empty() || !self.taken.insert(name.clone()) {
            *count += 1;
            name = format!("{word}_{}", *count + 1);
        }
        let is_simple = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
            && name
                .chars()
                .all(|character| character.is_ascii_alphanumeric() || "_.()".contains(character));
        // Verilog's escaped identifier may hold any sign.
        if is_simple { name } else { format!("\\{name}") }
    }
}

impl VcdFile {
    pub fn new(tags: &[Tag], mut draft: Draft) -> io::Result<Self> {
        let mut writer = vcd::Writer::new(&mut draft);
        writer.timescale(1, TimescaleUnit::US)?;
        writer.add_module("plc")?;
        let mut ids = Vec::new();
        let mut names = Names::default();
        for tag in tags {
            let name = names.take(tag);
            let (kind, bits) = match (tag.ty, tag.ty.width()) {
                (Type::Elementary(Elementary::Real), _) => (VarType::Real, 64),
                (_, Some(width)) => (VarType::Wire, width.bits()),
                (_, None) => (VarType::String, 1),
            };
            ids.push(writer.add_var(kind, bits, &name, None)?);
        }
        writer.upscope()?;
        writer.enddefinitions()?;
        Ok(Self { draft, ids })
    }
}

impl Sink for VcdFile {
    fn write(&mut self, watcher: &Watcher, _: u64, time: Micros) -> io::Result<()> {
        let mut writer = vcd::Writer::new(&mut self.draft);
        writer.timestamp(time.0)?;
        for &index in &watcher.changed {
            let id = self.ids[index];
            let tag = &watcher.tags[index];
            match (&watcher.values[index], tag.ty) {
                (None, _) => {}
                (Some(Value::Bits(bit)), Type::Elementary(Elementary::Bool)) => {
                    writer.change_scalar(id, *bit != 0)?
                }
                (Some(Value::Bits(bits)), Type::Elementary(Elementary::Real)) => {
                    writer.change_real(id, f32::from_bits(*bits).into())?
                }
                (Some(Value::Bits(bits)), _) => {
                    let width = tag.ty.width().map_or(32, |width| width.bits());
                    writer.change_vector(
                        id,
                        (0..width).rev().map(|bit| vcd::Value::from(bits >> bit & 1 != 0)),
                    )?;
                }
                (Some(bytes), _) => writer.change_string(id, &as_word(&tag.show(bytes)))?,
            }
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, time: Micros) -> io::Result<Draft> {
        vcd::Writer::new(&mut self.draft).timestamp(time.0)?;
        Ok(self.draft)
    }
}
