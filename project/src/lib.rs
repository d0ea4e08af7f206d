//! The one road from a project to a running CPU. It takes paths and options, and gives a checked
//! program, a CPU, or a result as data. It prints nothing: the command and Python do that.
//!
//! A [`Request`] opens as a [`Workspace`], which becomes a [`Loaded`] program. Each module with a
//! command's name does that command's work.

pub mod bench;
pub mod build;
pub mod diff;
mod error;
pub mod explain;
mod findings;
mod gather;
mod header;
mod host;
mod loaded;
pub mod prove;
pub mod run;
mod saving;
pub mod serve;
mod settings;
pub mod step7;
pub mod test;
mod threads;
mod wildcards;
mod workspace;

pub use error::Error;
pub use findings::{Findings, Warnings};
pub use host::{Host, Progress};
pub use loaded::Loaded;
pub use workspace::{Request, Workspace};
