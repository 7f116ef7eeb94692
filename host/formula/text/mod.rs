//! Formula text: from a string to a graph, and back.

mod lex;
mod messages;
mod names;
mod parse;
mod print;

pub use lex::is_name;
pub use messages::{nearest, quoted};
pub use names::constant;
pub use parse::{MAX_DEPTH, parse};
pub use print::print;
