//! The CPU device's race checks.

mod corpus;
mod locks;
mod orders;
mod reports;
mod seeds;
mod warnings;
