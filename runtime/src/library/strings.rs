//! The IEC functions on STRING. Positions count from 1.

use std::cmp::Ordering;
use std::ops::Deref;

use super::call::{Attempt, Call, Outcome, Use};
use crate::data::Width;

/// A copy of a string's characters, so that a result may overwrite its own input.
pub(super) struct Text {
    characters: [u8; 255],
    length: usize,
}

impl Deref for Text {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.characters[..self.length]
    }
}

impl Text {
    /// The characters before and after the first `count`.
    fn cut(&self, count: i32) -> (&[u8], &[u8]) {
        self.split_at(self.length.min(count.max(0) as usize))
    }
}

impl Call<'_> {
    pub(super) fn text(&mut self, parameter: u32) -> Attempt<Text> {
        let [_, length] = self.read_complex(parameter)?;
        let extent = self.referenced(parameter, 2 + u32::from(length), Use::Read)?;
        let mut text = Text { characters: [0; 255], length: length.into() };
        text.characters[..text.length].copy_from_slice(&self.machine.bytes(extent)[2..]);
        Ok(text)
    }

    pub(super) fn capacity(&mut self, parameter: u32) -> Attempt<usize> {
        self.read_complex(parameter).map(|[capacity]| capacity.into())
    }

    /// Joins the parts, as far as the string has room, and tells whether that was all.
    pub(super) fn write_text(&mut self, parameter: u32, parts: &[&[u8]]) -> Attempt<bool> {
        let wanted: usize = parts.iter().map(|part| part.len()).sum();
        let length = wanted.min(self.capacity(parameter)?);
        let extent = self.referenced(parameter, 2 + length as u32, Use::Write)?;
        let bytes = self.machine.bytes_mut(extent);
        bytes[1] = length as u8;
        bytes[2..]
            .iter_mut()
            .zip(parts.iter().copied().flatten())
            .for_each(|(slot, &character)| *slot = character);
        Ok(length == wanted)
    }

    fn refuse(&mut self, parameter: u32) -> Outcome {
        self.write_text(parameter, &[]).and(Ok(false))
    }

    fn count(&mut self, parameter: u32) -> Attempt<i32> {
        self.int(parameter).map(i32::from)
    }
}

pub(super) fn length(call: &mut Call) -> Outcome {
    let [_, length] = call.read_complex(1)?;
    call.write(2, Width::Word, length.into()).and(Ok(true))
}

pub(super) fn compare(call: &mut Call, holds: fn(Ordering) -> bool) -> Outcome {
    let order = call.text(1)?[..].cmp(&call.text(2)?[..]);
    call.write(3, Width::Bit, holds(order).into()).and(Ok(true))
}

pub(super) fn find(call: &mut Call) -> Outcome {
    let (text, wanted) = (call.text(1)?, call.text(2)?);
    // Siemens' block finds nothing in a string of the same length, not even in an equal one.
    let index = text
        .windows(wanted.len().max(1))
        .position(|window| *window == *wanted)
        .filter(|_| wanted.len() < text.len());
    call.write(3, Width::Word, index.map_or(0, |index| index as u32 + 1)).and(Ok(true))
}

pub(super) fn concatenate(call: &mut Call) -> Outcome {
    let (first, second) = (call.text(1)?, call.text(2)?);
    call.write_text(3, &[&first, &second])
}

pub(super) fn left(call: &mut Call) -> Outcome {
    let (text, count) = (call.text(1)?, call.count(2)?);
    call.write_text(3, &[text.cut(count).0]).and(Ok(count >= 0))
}

pub(super) fn right(call: &mut Call) -> Outcome {
    let (text, count) = (call.text(1)?, call.count(2)?);
    call.write_text(3, &[text.cut(text.length as i32 - count).1]).and(Ok(count >= 0))
}

pub(super) fn middle(call: &mut Call) -> Outcome {
    let (text, count, position) = (call.text(1)?, call.count(2)?, call.count(3)?);
    if count <= 0 || !(1..=text.length as i32).contains(&position) {
        return call.refuse(4);
    }
    let rest = text.cut(position - 1).1;
    call.write_text(4, &[&rest[..rest.len().min(count as usize)]]).and(Ok(true))
}

pub(super) fn delete(call: &mut Call) -> Outcome {
    let (text, count, position) = (call.text(1)?, call.count(2)?, call.count(3)?);
    if count < 0 || position < 0 {
        return call.refuse(4);
    }
    let end = if position == 0 { 0 } else { position - 1 + count };
    call.write_text(4, &[text.cut(position - 1).0, text.cut(end).1]).and(Ok(true))
}

pub(super) fn insert(call: &mut Call) -> Outcome {
    let (text, inserted, position) = (call.text(1)?, call.text(2)?, call.count(3)?);
    if position < 0 {
        return call.refuse(4);
    }
    let (before, after) = text.cut(position);
    call.write_text(4, &[before, &inserted, after])
}

pub(super) fn replace(call: &mut Call) -> Outcome {
    let (text, inserted, count, position) =
        (call.text(1)?, call.text(2)?, call.count(3)?, call.count(4)?);
    if count < 0 || position < 0 {
        return call.refuse(5);
    }
    if count == 0 && position > 0 {
        return call.write_text(5, &[&text]);
    }
    let start = position.max(1) - 1;
    call.write_text(5, &[text.cut(start).0, &inserted, text.cut(start + count).1])
}
