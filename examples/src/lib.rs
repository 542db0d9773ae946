//! The parts of the example programs that their tests use too.

pub mod newsroom;
