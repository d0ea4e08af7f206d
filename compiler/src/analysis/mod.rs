//! Dataflow analyses, all on the one solver in [`solver`].

pub mod accesses;
pub mod constants;
pub mod frame_liveness;
pub mod known_bits;
pub mod liveness;
pub mod reaching;
pub mod solver;
pub mod summaries;
