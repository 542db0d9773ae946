//! The work that every contender does, and how it is timed in process.

pub mod cases;
pub mod timing;
pub mod tools;
