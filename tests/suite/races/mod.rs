//! The CPU device's race checks.

mod corpus;
mod orders;
mod reports;
mod seeds;
mod warnings;
