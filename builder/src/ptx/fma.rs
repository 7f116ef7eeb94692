//! Fused multiply-add for the kernels that ask for it.
//!
//! LLVM fuses for a whole module or not at all. Nor can it be done here, because the PTX does not
//! tell a user's multiplication from one that libdevice needs rounded. So a crate with such a kernel
//! is compiled both ways, and each function is taken from one of the two.

use super::entry::has_flag;
use super::link::Linker;
use super::syntax::{self, Kind};
use crate::error::Result;

/// Whether any kernel of `module` has the `fma` option.
pub fn is_wanted(module: &str) -> bool {
    has_flag(module, "fma")
}

/// `plain`, with the code of `fused` for the `fma` kernels and the functions that only they call.
pub fn merge(plain: &str, fused: &str) -> Result<String> {
    let [plain, fused] = [plain, fused].map(syntax::without_block_comments);
    let (plain, fused) = (Linker::new(syntax::items(&plain)?), Linker::new(syntax::items(&fused)?));
    let mut others = plain.entries();
    others.retain(|name| !plain.named(name).any(|entry| is_wanted(entry.text)));
    let unfused = plain.reach(&others).items;
    let texts = plain.items.iter().enumerate().map(|(index, item)| {
        let has_code = item.kind != Kind::Variable && item.text.trim_end().ends_with('}');
        let theirs =
            fused.named(item.name).last().filter(|_| has_code && !unfused.contains(&index));
        theirs.unwrap_or(item).text
    });
    Ok(texts.collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_no_other_kernel_runs_is_fused() {
        let module = |code: &str| {
            let function = |head: &str, body: &str| format!("{head}\n{{\n{body}\n{code}\n}}\n");
            [
                function(".func common()", ""),
                function(".func own()", ""),
                function(".visible .entry exact()", "// warpwise:\ncall common;"),
                function(".visible .entry quick()", "// warpwise: fma\ncall common;\ncall own;"),
            ]
            .concat()
        };
        assert!(super::is_wanted(&module("")) && !super::is_wanted("// warpwise:\nfma.rn.f32;"));
        let merged = super::merge(&module("plain;"), &module("fused;")).unwrap();
        let kinds: Vec<_> = merged.lines().filter(|it| ["plain;", "fused;"].contains(it)).collect();
        assert_eq!(kinds, ["plain;", "fused;", "plain;", "fused;"]);
    }
}
