//! Finding the mutable statics.
//!
//! Each module has its own copy of a static, so kernels that use the same mutable one must share a
//! module. PTX does not say which variables can change, but the LLVM IR does.

use crate::error::{At, Result};
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;

/// The PTX names of the mutable statics in a file of LLVM IR. The file is large, so this cuts it
/// down to the lines that define them.
pub fn mutable(ir: &Path) -> Result<BTreeSet<String>> {
    let mut kept = String::new();
    for line in BufReader::new(File::open(ir).at(ir)?).lines() {
        let line = line.at(ir)?;
        // Variables come before functions.
        if line.starts_with("define ") {
            break;
        }
        if mutable_name(&line).is_some() {
            kept.extend([&line, "\n"]);
        }
    }
    fs::write(ir, &kept).at(ir)?;
    Ok(kept.lines().filter_map(mutable_name).collect())
}

fn mutable_name(line: &str) -> Option<String> {
    let (name, definition) = line.strip_prefix('@')?.split_once(" = ")?;
    let kind = definition.split(' ').find(|word| ["global", "constant"].contains(word))?;
    // LLVM spells the characters that PTX lacks like this.
    let is_illegal = |c: char| !(c.is_ascii_alphanumeric() || "_$".contains(c));
    (kind == "global").then(|| name.trim_matches('"').replace(is_illegal, "_$_"))
}

#[cfg(test)]
mod tests {
    use super::mutable_name;

    #[test]
    fn only_variables_that_can_change_are_named() {
        let name = mutable_name("@\"_ZN1a$LT$E.0\" = internal global i32 0, align 4");
        assert_eq!(name.as_deref(), Some("_ZN1a$LT$E_$_0"));
        assert_eq!(mutable_name("@text = private constant [8 x i8] c\"a global \""), None);
    }
}
