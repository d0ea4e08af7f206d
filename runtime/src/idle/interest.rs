//! What someone looks at after each scan. A rest ends where any of that can change.

use crate::data::{Address, Area, Offset, Width};
use crate::{Cpu, Tag, TagPlace};

#[derive(Debug, Clone, Default)]
pub struct Interest {
    pub(crate) tags: Vec<Tag>,
    pub(crate) has_output_terminals: bool,
    /// Of the clock memory.
    pub(crate) clock_bits: u8,
    pub(crate) timer_counts: Vec<u16>,
}

impl Interest {
    pub fn in_tags(tags: Vec<Tag>, cpu: &Cpu) -> Self {
        let first_bit =
            |byte: u16| Address::new(Area::Flag, Offset::of_byte(byte.into()), Width::Byte);
        let clock =
            cpu.config().clock_byte.and_then(|byte| cpu.footprint(&Tag::bits_at(first_bit(byte))));
        let mut interest = Self::default();
        for tag in &tags {
            if let TagPlace::Timer(number) = tag.place {
                interest.timer_counts.push(number);
            }
            if let Some((clock, own)) = clock.zip(cpu.footprint(tag))
                && own.overlaps(clock)
            {
                interest.clock_bits |= own.mask;
            }
        }
        Self { tags, ..interest }
    }

    pub fn in_output_terminals() -> Self {
        Self { has_output_terminals: true, ..Self::default() }
    }
}
