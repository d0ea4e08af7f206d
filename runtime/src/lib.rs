//! The emulated S7 CPU. It loads a built [`Program`] and runs its scan cycles as a [`Cpu`].
//!
//! This crate knows no compiler. The compiler takes from it the data model, the [`abi`], the
//! [`bytecode`] format and the interfaces of the [`library`].

pub mod abi;
pub mod bytecode;
mod cpu;
pub mod data;
mod hooks;
pub mod image;
pub mod library;
mod machine;
mod native;
mod program;
mod tags;

pub use cpu::{
    ConfigError, Count, Cpu, CpuConfig, Edge, Event, FIRST_DRIVER_OB, InterruptConfig, Mode,
    Restart, Retained, Retentive, runs_ob,
};
pub use hooks::{Footprint, Hooks, Observer, Probe, StubServer};
pub use machine::{Fault, Halt, HaltKind, Message, Repeat, SurvivedErrors};
pub use native::{Mark, host_has_avx2};
pub use program::{LoadError, Program};
pub use tags::{Symbol, SymbolTarget, Tag, TagPlace, TagTable};
