//! Loading the program's kernels onto a card, each at its first launch.

use super::card::Card;
use super::function::{Function, Module};
use super::linker::link;
use crate::device::library::{self, Row, Stored};
use crate::device::{Code, lock};
use crate::{Error, Result};
use hashbrown::HashMap;
use std::collections::BTreeMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock};
use warpwise_gpu::__private::{Parameter, ParameterLayout};

/// The kernels that are loaded on one card. Every device on that card shares them.
pub(super) struct Kernels {
    card: &'static Card,
    /// By symbol and by the address of the host's parameters. A macro can give two kernels the same
    /// symbol while the PTX has only one of them, so each must be checked against the PTX.
    kernels: Cache<(&'static str, usize), Kernel>,
    /// By [`Stored::group`].
    modules: Cache<usize, Arc<Module>>,
}

pub(super) struct Kernel {
    pub function: Function,
    /// Whether a thread can stop early, and so leave its outputs unwritten.
    pub can_fail: bool,
    /// Whether its function is so large that it was cut into parts.
    pub is_large: bool,
    /// Whether it waits for the previous launch itself, which only sm_90's PTX can.
    pub awaits_previous: bool,
}

impl Kernels {
    pub fn on(card: &'static Card) -> &'static Self {
        static BY_ORDINAL: Mutex<BTreeMap<i32, &Kernels>> = Mutex::new(BTreeMap::new());
        lock(&BY_ORDINAL).entry(card.ordinal).or_insert_with(|| {
            Box::leak(Box::new(Self { card, kernels: Cache::default(), modules: Cache::default() }))
        })
    }

    /// The kernel for `code`, which is loaded if this is its first use.
    pub fn get(&self, code: &Code) -> Result<&'static Kernel> {
        self.kernels.get_or_load((code.symbol, code.parameters.as_ptr().addr()), || {
            let stored = find(code, self.card.ptx_sm)?;
            let module = self.modules.get_or_load(stored.group(), || {
                let load = |image| Module::load(self.card, code.symbol, image);
                if stored.row.is_large {
                    return load(link(self.card, stored.ptx().into_bytes())?).map(Arc::new);
                }
                // A driver older than the toolkit refuses the machine code, but compiles the PTX.
                let from_cubin =
                    stored.machine_code(self.card.sm).and_then(|cubin| load(cubin).ok());
                from_cubin.map_or_else(|| load(stored.ptx().into_bytes()), Ok).map(Arc::new)
            })?;
            let function = Function::new(module.clone(), code.symbol)?;
            let Row { can_fail, is_large, .. } = stored.row;
            let awaits_previous = code.awaits_previous && stored.sm >= 90;
            Ok(Kernel { function, can_fail, is_large, awaits_previous })
        })
    }
}

/// The PTX that has the kernel's name and the host's parameters.
fn find(code: &Code, sm: u32) -> Result<Stored> {
    // A built-in's layouts are not compared. No `cfg` can change them, and they may rightly differ:
    // `i32` can use the entry of `u32`.
    if let Some(stored) = code.built_in.for_sm(sm) {
        return Ok(stored);
    }
    let mut reason = "this program has no PTX for it: build its crate with \
                      `warpwise_build::Builder` in build.rs, with the features that the host's \
                      dependency has, and name it in `warpwise::include_kernels!`"
        .to_string();
    for stored in library::find(code.symbol, sm) {
        let Some(difference) = difference(code, stored) else { return Ok(stored) };
        reason = format!(
            "{difference}. Give `Builder::feature` each feature of the kernel crate that the host's \
             dependency has, and let no parameter's type depend on another `cfg`: the PTX is built \
             with default features and without debug assertions"
        );
    }
    Err(Error::Launch { kernel: code.name, reason })
}

/// How the parameters differ between the host and the PTX, if they do.
fn difference(code: &Code, Stored { row, .. }: Stored) -> Option<String> {
    let compare = |(parameter, &theirs): (&Parameter, &u128)| {
        let ours = parameter.layout(parameter.numbers.get());
        let theirs = ParameterLayout(theirs);
        let name = parameter.name;
        if !ours.has_shape_of(theirs) {
            return Some(format!("`{name}` has other axes or fields on the host than in the PTX"));
        }
        (!ours.agrees_with(theirs))
            .then(|| format!("`{name}` is {ours} on the host, but {theirs} in the PTX"))
    };
    code.parameters.iter().zip(row.layouts).find_map(compare).or_else(|| {
        let same =
            code.parameters.len() == row.layouts.len() && code.packet_bytes == row.packet_bytes;
        (!same).then(|| "its parameters differ between the host and the PTX".into())
    })
}

/// Values that are loaded once and never dropped. Loading one does not block users of another.
/// A load that fails, for example for lack of memory, is tried again at the next use.
struct Cache<K, V: 'static>(Mutex<HashMap<K, &'static Slot<V>>>);

struct Slot<V> {
    value: OnceLock<V>,
    loading: Mutex<()>,
}

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V> Cache<K, V> {
    fn get_or_load(&self, key: K, load: impl FnOnce() -> Result<V>) -> Result<&'static V> {
        let new =
            || &*Box::leak(Box::new(Slot { value: OnceLock::new(), loading: Mutex::new(()) }));
        let slot = *lock(&self.0).entry(key).or_insert_with(new);
        if let Some(value) = slot.value.get() {
            return Ok(value);
        }
        let _loading = lock(&slot.loading);
        match slot.value.get() {
            Some(value) => Ok(value),
            None => load().map(|value| slot.value.get_or_init(|| value)),
        }
    }
}
