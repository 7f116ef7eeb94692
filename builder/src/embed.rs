//! The files that `include_kernels!` puts into an application.

use crate::compile::Compiled;
use crate::ptx::Ptx;
use crate::toolchain::{Toolchain, run};
use crate::{Architecture, At, Result};
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The kernels of one crate for one architecture, each compressed by itself. What a kernel needs
/// is stored apart, as many need the same.
pub struct Module {
    architecture: Architecture,
    file: PathBuf,
    /// The Rust source of each kernel's row, sorted by symbol.
    rows: String,
}

impl Module {
    /// Writes the compressed kernels, and all of them as one readable `NAME.sm_NN.ptx`.
    pub fn write(
        toolchain: &Toolchain,
        architecture: Architecture,
        compiled: &Compiled,
        out: &Path,
        name: &str,
    ) -> Result<Self> {
        let sm = architecture.sm;
        let file = |extension| out.join(format!("{name}.sm_{sm}.{extension}"));
        let ptx = Ptx::parse(&compiled.ptx);
        // Current toolkits have no machine code for sm_70.
        let ptxas = toolchain.ptxas_since(architecture.cuda).filter(|_| sm >= 90);

        let (mut data, mut rows, mut stored) = (Vec::new(), BTreeMap::new(), HashMap::new());
        let mut add = |bytes: &[u8]| -> Range<usize> {
            let start = data.len();
            data.extend(miniz_oxide::deflate::compress_to_vec(bytes, 7));
            start..data.len()
        };
        for entries in ptx.modules(&compiled.mutable_statics) {
            let [needs, kernels] = ptx.extract(&entries)?;
            let machine_code = match ptxas {
                Some(ptxas) if entries.iter().any(|entry| ptx.wants_machine_code(entry)) => {
                    let whole = needs.clone() + &kernels;
                    add(&assemble(ptxas, sm, &whole, &file("in"), &file("cubin"))?)
                }
                _ => 0..0,
            };
            let needs = stored.entry(needs).or_insert_with_key(|needs| add(needs.as_bytes()));
            let text = [needs.clone(), add(kernels.as_bytes())];
            for entry in entries {
                let (bytes, layouts) = (ptx.parameter_bytes(entry), ptx.layouts(entry));
                let row = format!(
                    "Row {{ symbol: {entry:?}, packet_bytes: {bytes}, layouts: &{layouts:?}, \
                     ptx: {text:?}, machine_code: {machine_code:?} }},\n"
                );
                rows.insert(entry, row);
            }
        }
        fs::write(file("ptx"), ptx.extract(&ptx.entries())?.concat()).at(out)?;
        fs::write(file("bin"), data).at(out)?;
        Ok(Self { architecture, file: file("bin"), rows: rows.into_values().collect() })
    }
}

fn assemble(ptxas: &Path, sm: u32, ptx: &str, input: &Path, output: &Path) -> Result<Vec<u8>> {
    fs::write(input, ptx).at(input)?;
    run(Command::new(ptxas).arg(format!("-arch=sm_{sm}")).arg(input).arg("-o").arg(output))?;
    fs::read(output).at(output)
}

/// A Rust expression for the host crate's `Library`.
pub fn index(modules: &[Module], checked: bool) -> String {
    let each = |Module { architecture: Architecture { sm, cuda, .. }, file, rows }: &Module| {
        format!(
            "Module {{ sm: {sm}, cuda: {cuda:?}, checked: {checked}, \
             data: include_bytes!({file:?}), rows: &[\n{rows}] }},\n"
        )
    };
    format!("&[{}]\n", modules.iter().map(each).collect::<String>())
}
