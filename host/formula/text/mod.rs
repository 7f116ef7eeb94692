//! Formula text: from a string to a graph, and back.
//!
//! One parser reads every syntax, and `dialect` has the table of each. The parser builds no syntax tree:
//! it runs the code on nodes of the graph, in one pass. Each of these layers uses only those before it.
//!
//! | Modules | Job |
//! |---|---|
//! | `trivia`, `literal`, `lex`, `cursor` | From characters to tokens |
//! | `value`, `operator`, `call` | What expressions give, and what operators and functions make of that |
//! | `types`, `variables`, `scope`, `results` | Names, subscripts and branches |
//! | `expression` | Operator precedence |
//! | `assignment`, `declaration`, `parse` | Statements and blocks |
//!
//! A few functions that run for each token are `#[inline(always)]`. Otherwise their results pass through
//! memory, a field at a time, and the processor stalls when it reads them back whole.

mod assignment;
mod call;
mod cursor;
mod declaration;
mod dialect;
mod expression;
mod lex;
mod literal;
mod messages;
mod names;
mod operator;
mod parse;
mod print;
mod results;
mod scope;
mod token;
mod trivia;
mod types;
mod value;
mod variables;

pub use dialect::Syntax;
pub use expression::MAX_DEPTH;
pub use messages::{nearest, quoted};
pub use names::constant;
pub use parse::parse;
pub use print::print;
pub use results::UNNAMED_RESULT;
pub use token::is_name;
