//! Finding out that an OB is idle, so that its runs can be skipped with nothing to show for it.
//!
//! A *trial* is a real run of an OB that also tells whether the next run would leave all as it is, and
//! until when. OBs that have passed one in the same state make a *rest*. `cpu/skipping.rs` lets time pass in it.
//!
//! - A [`Method::Compare`] trial runs at full speed, and compares the bytes that the program can write.
//! - A [`Method::Track`] trial runs the program's bytecode, and tracks each bit that comes from the clock.
//!   Such a bit *drifts*: a running TON's ET does, or a lamp that blinks. If no branch, address or later run
//!   depends on it, and nobody watches it, then one run at the end of the rest brings it up to date.

mod budget;
mod interest;
mod ledger;
mod rest;
mod snapshot;
mod tracked;
mod trial;
mod unread;

pub(crate) use budget::Budget;
pub use interest::Interest;
pub(crate) use rest::{IdleOb, Rest, Turn};
pub(crate) use tracked::{Location, Tracked};
pub(crate) use trial::{Method, Trial, Verdict};
