//! Reading a formula's text, and the files of its inputs.

use super::number::number;
use crate::npy::{self, Any, with_array};
use anyhow::{Result, anyhow, bail, ensure};
use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};
use warpwise::formula::Input;
use warpwise::{Device, Formula};

/// The value of an input: a number, or one of the arrays that were read.
enum Source {
    Number(Input<'static>),
    Array(usize),
}

#[derive(Default)]
pub struct Inputs {
    arrays: Vec<Any>,
    sources: Vec<(String, Source)>,
}

impl Inputs {
    /// Reads `bindings`, and those members of `archive` that the formula has any other inputs for.
    pub fn read(
        device: &Device,
        formula: &Formula,
        bindings: &[(&str, &str)],
        archive: Option<&Path>,
    ) -> Result<Self> {
        let names: HashSet<_> = formula.inputs().collect();
        // A row of an input can be given by itself, as `arg[0]`.
        let is_input = |name: &str| names.contains(name.split('[').next().unwrap_or(name));
        // A file is read once, however many names it has and however its path is spelt.
        let identity = |path: &str| std::fs::canonicalize(path).unwrap_or_else(|_| path.into());
        let mut files = HashMap::<PathBuf, usize>::new();
        let Self { mut arrays, mut sources } = Self::default();
        for &(name, value) in bindings {
            if !is_input(name) {
                eprintln!("warning: the formula has no input `{name}`");
            }
            let source = match number(value) {
                Some(number) => Source::Number(number),
                None => {
                    let index = *files.entry(identity(value)).or_insert(arrays.len());
                    if index == arrays.len() {
                        arrays.push(npy::load(device, Path::new(value))?);
                    }
                    Source::Array(index)
                }
            };
            sources.push((name.into(), source));
        }
        if let Some(path) = archive {
            let given: HashSet<_> = bindings.iter().map(|(name, _)| *name).collect();
            for (name, array) in
                npy::load_archive(device, path, |name| is_input(name) && !given.contains(name))?
            {
                sources.push((name, Source::Array(arrays.len())));
                arrays.push(array);
            }
        }
        Ok(Self { arrays, sources })
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, Input<'_>)> {
        self.sources.iter().map(|(name, source)| match source {
            Source::Number(number) => (&**name, number.clone()),
            Source::Array(index) => {
                (&**name, with_array!(&self.arrays[*index], array => array.into()))
            }
        })
    }
}

pub fn read_text(path: &Path) -> Result<String> {
    let source: Box<dyn Read> = match path == Path::new("-") {
        true => Box::new(std::io::stdin()),
        false => Box::new(std::fs::File::open(path)?),
    };
    let mut bytes = Vec::new();
    source.take(Formula::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= Formula::MAX_BYTES, "it is longer than the limit of 64 MiB");
    if matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, ..] | [_, 0, ..]) {
        bail!("it looks like UTF-16: save it as UTF-8");
    }
    String::from_utf8(bytes).map_err(|error| {
        let good = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = 1 + good.iter().filter(|byte| **byte == b'\n').count();
        anyhow!("line {line} is not UTF-8 text: save it as UTF-8")
    })
}
