//! The files that `include_kernels!` puts into an application.
//!
//! `NAME.warpwise.bin` holds the compressed parts: each kernel, each distinct set of dependencies,
//! and any machine code. `NAME.warpwise.rs` makes each part a static of its own, so that the linker
//! can drop those that a program never names, and lists the kernels.

use crate::architecture::Architecture;
use crate::error::{At, Result};
use crate::ptx::{Kernel, Split, Unit};
use crate::toolchain::run;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Level 7 makes PTX 4% smaller, and takes nearly four times as long.
const COMPRESSION_LEVEL: u8 = 4;

/// The kernels of one crate.
pub struct Library {
    out: PathBuf,
    name: String,
    checked: bool,
    data: Vec<u8>,
    /// The number of each part, by its contents.
    parts: BTreeMap<Vec<u8>, usize>,
    /// Rust source: the statics of the parts, and a `Module` for each architecture.
    statics: String,
    modules: String,
}

impl Library {
    pub fn new(out: &Path, name: &str, checked: bool) -> Self {
        let (data, parts, statics, modules) = Default::default();
        Self { out: out.into(), name: name.into(), checked, data, parts, statics, modules }
    }

    fn file(&self, extension: &str) -> PathBuf {
        self.out.join(format!("{}.{extension}", self.name))
    }

    /// Adds the kernels for one architecture, and writes them as a readable `NAME.sm_NN.ptx`. Call
    /// it for the older architecture first. With `ptxas`, `precompile` kernels get machine code.
    pub fn add(
        &mut self,
        architecture: Architecture,
        ptx: &Split,
        ptxas: Option<&Path>,
    ) -> Result<()> {
        let Architecture { sm, cuda, .. } = architecture;
        let mut rows = BTreeMap::new();
        for unit in &ptx.units {
            let machine_code = match ptxas {
                // `ptxas` takes minutes over a large unit, unless its output is then linked.
                Some(ptxas) if unit.wants_machine_code() && !unit.is_large() => {
                    let cubin = self.assemble(ptxas, architecture, unit)?;
                    self.part(&cubin)
                }
                _ => "&[]".into(),
            };
            let dependencies = self.part(unit.dependencies.as_str().as_bytes());
            let code = self.part(unit.code.as_str().as_bytes());
            let (can_fail, is_large) = (unit.can_fail(), unit.is_large());
            for Kernel { symbol, attributes } in &unit.kernels {
                let row = format!(
                    "Row {{ symbol: {symbol:?}, packet_bytes: {}, layouts: &{:?}, \
                     can_fail: {can_fail}, is_large: {is_large}, ptx: [{dependencies}, {code}], \
                     machine_code: {machine_code} }},\n",
                    attributes.packet_bytes, attributes.layouts
                );
                rows.insert(symbol, row);
            }
        }
        _ = writeln!(
            self.modules,
            "Module {{ target: Target {{ sm: {sm}, cuda: {cuda:?}, checked: {} }}, rows: &[\n{}] }},",
            self.checked,
            rows.into_values().collect::<String>()
        );
        let readable = self.file(&format!("sm_{sm}.ptx"));
        fs::write(&readable, ptx.whole.select(architecture)).at(&readable)
    }

    /// A Rust expression for these bytes, compressed.
    fn part(&mut self, bytes: &[u8]) -> String {
        let number = self.parts.get(bytes).copied().unwrap_or_else(|| {
            let (number, start) = (self.parts.len(), self.data.len());
            self.data.extend(miniz_oxide::deflate::compress_to_vec(bytes, COMPRESSION_LEVEL));
            let len = self.data.len() - start;
            _ = writeln!(self.statics, "static P{number}: [u8; {len}] = part(DATA, {start});");
            self.parts.insert(bytes.into(), number);
            number
        });
        format!("&P{number}")
    }

    fn assemble(&self, ptxas: &Path, architecture: Architecture, unit: &Unit) -> Result<Vec<u8>> {
        let (input, output) = (self.file("in"), self.file("cubin"));
        let ptx = unit.dependencies.select(architecture) + &unit.code.select(architecture);
        fs::write(&input, ptx).at(&input)?;
        let chip = format!("-arch=sm_{}", architecture.sm);
        run(Command::new(ptxas).arg(chip).arg(input).arg("-o").arg(&output))?;
        fs::read(&output).at(&output)
    }

    /// Writes both files. The source is an expression of the host crate's type `&[Module]`.
    pub fn write(self) -> Result<()> {
        let (data, source) = (self.file("warpwise.bin"), self.file("warpwise.rs"));
        fs::write(&data, &self.data).at(&data)?;
        let Self { statics, modules, .. } = self;
        let constant = format!("#[allow(dead_code)] const DATA: &[u8] = include_bytes!({data:?});");
        fs::write(&source, format!("{{\n{constant}\n{statics}&[{modules}]\n}}\n")).at(&source)
    }
}
