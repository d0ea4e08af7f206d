//! What a path has written to the arena. A clone shares all, and a merge costs only what differs.

use std::rc::Rc;

use stlc_runtime::abi::Extent;

use crate::circuit::Lit;

pub(super) type Byte = [Lit; 8];

/// Each level takes four bits of an address.
const LEVELS: u32 = 7;

#[derive(Debug, Clone, Default)]
pub(super) enum Memory {
    #[default]
    Untouched,
    Branch(Rc<[Memory; 16]>),
    Leaf(Byte),
}

fn digit(address: u32, level: u32) -> usize {
    (address >> (4 * level) & 15) as usize
}

impl Memory {
    fn child(&self, index: usize) -> &Self {
        if let Self::Branch(children) = self { &children[index] } else { &Self::Untouched }
    }

    fn byte(&self) -> Option<Byte> {
        if let Self::Leaf(byte) = self { Some(*byte) } else { None }
    }

    pub fn get(&self, address: u32) -> Option<Byte> {
        (0..LEVELS).rev().fold(self, |tree, level| tree.child(digit(address, level))).byte()
    }

    pub fn set(&mut self, address: u32, byte: Byte) {
        let leaf = (0..LEVELS).rev().fold(self, |tree, level| {
            if !matches!(tree, Self::Branch(_)) {
                *tree = Self::Branch(Rc::default());
            }
            let Self::Branch(children) = tree else { unreachable!("it has just been made one") };
            &mut Rc::make_mut(children)[digit(address, level)]
        });
        *leaf = Self::Leaf(byte);
    }

    /// The addresses that have been written, in order.
    pub fn written_in(&self, extent: Extent) -> Vec<u32> {
        let mut addresses = Vec::new();
        let mut left = vec![(self, 0, LEVELS)];
        while let Some((tree, start, level)) = left.pop() {
            match tree {
                _ if start >= extent.end() || start + (1 << (4 * level)) <= extent.start => {}
                Self::Untouched => {}
                Self::Leaf(_) => addresses.push(start),
                Self::Branch(children) => {
                    let step = 1 << (4 * (level - 1));
                    let numbered = children.iter().enumerate().rev();
                    left.extend(
                        numbered
                            .map(|(index, child)| (child, start + index as u32 * step, level - 1)),
                    );
                }
            }
        }
        addresses
    }

    /// `join` takes each address at which the two may differ.
    pub fn merge(
        &self,
        other: &Self,
        join: &mut impl FnMut(u32, [Option<Byte>; 2]) -> Byte,
    ) -> Self {
        self.merge_at(0, other, join)
    }

    fn merge_at(
        &self,
        prefix: u32,
        other: &Self,
        join: &mut impl FnMut(u32, [Option<Byte>; 2]) -> Byte,
    ) -> Self {
        match (self, other) {
            (Self::Untouched, Self::Untouched) => Self::Untouched,
            (Self::Branch(own), Self::Branch(others)) if Rc::ptr_eq(own, others) => self.clone(),
            (Self::Leaf(own), Self::Leaf(others)) if own == others => self.clone(),
            (Self::Leaf(_), _) | (_, Self::Leaf(_)) => {
                Self::Leaf(join(prefix, [self.byte(), other.byte()]))
            }
            _ => Self::Branch(Rc::new(std::array::from_fn(|index| {
                self.child(index).merge_at(prefix << 4 | index as u32, other.child(index), join)
            }))),
        }
    }
}
