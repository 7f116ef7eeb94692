//! The files that `include_kernels!` puts into an application.

use crate::ptx::Ptx;
use crate::toolchain::{Toolchain, run};
use crate::{At, Result};
use std::collections::HashMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The kernels of one crate for one architecture, each compressed by itself. What a kernel needs
/// is stored apart, as many need the same.
pub struct Module {
    sm: u32,
    file: PathBuf,
    /// The Rust source of each kernel's row, sorted by symbol.
    rows: Vec<String>,
}

impl Module {
    /// Writes the compressed kernels, and all of them as one readable `NAME.sm_NN.ptx`.
    pub fn write(
        toolchain: &Toolchain,
        sm: u32,
        text: &str,
        out: &Path,
        name: &str,
    ) -> Result<Self> {
        let file = |extension| out.join(format!("{name}.sm_{sm}.{extension}"));
        let ptx = Ptx::parse(text);
        let mut entries = ptx.entries();
        entries.sort_unstable();

        let (mut data, mut rows, mut stored) = (Vec::new(), Vec::new(), HashMap::new());
        let mut add = |bytes: &[u8]| -> Range<usize> {
            let start = data.len();
            data.extend(miniz_oxide::deflate::compress_to_vec(bytes, 7));
            start..data.len()
        };
        for entry in &entries {
            let [needs, kernel] = ptx.extract(&[entry])?;
            let machine_code = match &toolchain.ptxas {
                // Current toolkits have no machine code for sm_70.
                Some(ptxas) if sm >= 90 && ptx.wants_machine_code(entry) => add(&assemble(
                    ptxas,
                    sm,
                    &(needs.clone() + &kernel),
                    &file("in"),
                    &file("cubin"),
                )?),
                _ => 0..0,
            };
            let needs = stored.entry(needs).or_insert_with_key(|needs| add(needs.as_bytes()));
            let (bytes, text) =
                (ptx.parameter_bytes(entry), [needs.clone(), add(kernel.as_bytes())]);
            rows.push(format!("({entry:?}, {bytes}, {text:?}, {machine_code:?}),\n"));
        }
        fs::write(file("ptx"), ptx.extract(&entries)?.concat()).at(out)?;
        fs::write(file("bin"), data).at(out)?;
        Ok(Self { sm, file: file("bin"), rows })
    }
}

fn assemble(ptxas: &Path, sm: u32, ptx: &str, input: &Path, output: &Path) -> Result<Vec<u8>> {
    fs::write(input, ptx).at(input)?;
    run(Command::new(ptxas).arg(format!("-arch=sm_{sm}")).arg(input).arg("-o").arg(output))?;
    fs::read(output).at(output)
}

/// A Rust expression for the host crate's `Library`.
pub fn index(modules: &[Module]) -> String {
    let each = |Module { sm, file, rows }: &Module| {
        format!("({sm}, include_bytes!({file:?}), &[\n{}]),\n", rows.concat())
    };
    format!("&[{}]\n", modules.iter().map(each).collect::<String>())
}
