//! Cutting a crate's PTX into a module for each kernel.

use super::backport::Backport;
use super::entry::{Attributes, finish};
use super::fences::fence_core_atomics;
use super::link::{Linker, Reach};
use super::listing::Listing;
use super::statement::CELL;
use super::syntax::{self, Item, Kind};
use super::{cells, checks, panics, report, routine};
use crate::error::{Error, Result};
use std::collections::{BTreeMap, BTreeSet};

pub struct Split {
    pub units: Vec<Unit>,
    /// All the kernels as one module, for people and tests to read.
    pub whole: Listing,
    /// Whether the listings are valid for sm_70, whatever they were compiled for.
    pub runs_on_sm_70: bool,
}

/// What the driver loads as one module.
pub struct Unit {
    /// A single kernel, or all those that share a mutable static.
    pub kernels: Vec<Kernel>,
    /// The header, and each function and variable that the kernels need, with an empty line after
    /// each. Many units have equal dependencies, which are stored once.
    pub dependencies: Listing,
    /// The kernels themselves, or the body of a routine.
    pub code: Listing,
}

impl Unit {
    pub fn wants_machine_code(&self) -> bool {
        self.kernels.iter().any(|kernel| kernel.attributes.precompile)
    }

    /// Whether it runs a function that the macros have cut into parts. That may be another kernel's
    /// function, through `call`.
    pub fn is_large(&self) -> bool {
        self.dependencies.as_str().contains("12warpwise_gpu7outline4part")
    }

    /// Whether a thread can stop early, as it does in a panic.
    pub fn can_fail(&self) -> bool {
        [&self.dependencies, &self.code].iter().any(|part| part.as_str().contains("exit;"))
    }
}

pub struct Kernel {
    pub symbol: String,
    pub attributes: Attributes,
}

/// With `optimise`, each function goes through `cells`, `panics` and `checks`. The built-in kernels
/// would gain nothing from those, and every application would pay for the time.
pub fn split(ptx: &str, mutable_statics: &BTreeSet<String>, optimise: bool) -> Result<Split> {
    let ptx = syntax::without_block_comments(ptx);
    let linker = Linker::new(syntax::items(&ptx)?);
    let noreturn = || linker.items.iter().filter(|it| never_returns(it)).map(|it| it.name);
    let mut splitter = Splitter {
        linker: &linker,
        panics: optimise.then(|| noreturn().filter(|name| only_panics(&linker, name)).collect()),
        backport: Backport::new(noreturn().collect()),
        listings: BTreeMap::new(),
    };

    let modules = linker.modules(mutable_statics);
    let units = modules.iter().map(|entries| splitter.unit(entries)).collect::<Result<_>>()?;
    let [mut whole, kernels] = splitter.module(&linker.reach(&linker.entries()));
    whole.append(&kernels);
    Ok(Split { units, whole, runs_on_sm_70: splitter.backport.has_succeeded() })
}

fn never_returns(item: &Item) -> bool {
    let signature = item.text.split('{').next().unwrap_or_default();
    item.kind == Kind::Function && signature.contains(".noreturn")
}

/// Whether a function that `name` calls, however indirectly, uses a cell.
fn has_callee_with_cells(linker: &Linker, name: &str) -> bool {
    let mut reached = linker.reach(&[name]).items.into_iter().map(|it| &linker.items[it]);
    reached.any(|item| item.name != name && item.text.contains(CELL))
}

fn only_panics(linker: &Linker, name: &str) -> bool {
    let Some(function) = linker.named(name).last() else { return false };
    never_returns(function)
        && matches!(report::callee(linker, name), report::Callee::ReadsAndExits)
        && !function.text.contains(CELL)
        && !has_callee_with_cells(linker, name)
}

struct Splitter<'a> {
    linker: &'a Linker<'a>,
    /// The functions that only panic, or `None` if the code is not to be optimised.
    panics: Option<BTreeSet<&'a str>>,
    backport: Backport<'a>,
    /// The listing of each item that a unit has needed so far, by the item's index.
    listings: BTreeMap<usize, Listing>,
}

impl Splitter<'_> {
    fn unit(&mut self, entries: &[&str]) -> Result<Unit> {
        let linker = self.linker;
        let mut reach = linker.reach(entries);
        let mut needed = reach.items.iter().map(|&item| &linker.items[item]);
        if let Some(missing) = needed.find(|it| it.text.trim_start().starts_with(".extern .func")) {
            return Err(Error(format!(
                "kernel `{}` calls `{}`, which has no GPU code. A kernel cannot call C: write the \
                 function in Rust",
                entries.join("`, `"),
                missing.name
            )));
        }
        let entries: Vec<_> = entries.iter().flat_map(|name| linker.named(name).last()).collect();
        let kernel =
            |it: &&Item| Ok(Kernel { symbol: it.name.into(), attributes: Attributes::of(it)? });
        let kernels: Vec<_> = entries.iter().map(kernel).collect::<Result<_>>()?;

        if kernels[0].attributes.is_routine {
            reach.items.retain(|&item| routine::keeps(&linker.items[item]));
            let body = routine::lift(entries[0].name, &self.rewrite(entries[0]))?;
            let [dependencies, _] = self.module(&reach);
            return Ok(Unit { kernels, dependencies, code: self.backport.function(&body) });
        }
        let [dependencies, code] = self.module(&reach);
        Ok(Unit { kernels, dependencies, code })
    }

    /// A module in two parts: the dependencies, and the kernels.
    ///
    /// A function that is never called becomes a variable of its name. Panics take the addresses
    /// of formatters, which only serve to tell types apart here; as code, they would set the
    /// register count of the kernel and double the time to compile it.
    fn module(&mut self, reach: &Reach) -> [Listing; 2] {
        let (mut dependencies, mut kernels) = (Listing::header(), Listing::default());
        dependencies.push("");
        for name in &reach.uncalled {
            dependencies.push(&format!(".global .b8 {name}[1];"));
            dependencies.push("");
        }
        for &index in &reach.items {
            let item = &self.linker.items[index];
            if !self.listings.contains_key(&index) {
                let listing = self.backport.function(&self.rewrite(item));
                self.listings.insert(index, listing);
            }
            let part = if item.kind == Kind::Entry { &mut kernels } else { &mut dependencies };
            part.append(&self.listings[&index]);
            part.push("");
        }
        [dependencies, kernels]
    }

    /// An item's text with every change that both architectures need.
    fn rewrite(&self, item: &Item) -> String {
        let mut text = fence_core_atomics(item.text);
        let is_entry = item.kind == Kind::Entry;
        if is_entry {
            text = finish(&text).into();
        }
        if let Some(names) = &self.panics
            && item.kind != Kind::Variable
        {
            let only_panics = |name: &str| names.contains(name);
            let is_alone = is_entry && !has_callee_with_cells(self.linker, item.name);
            let weakened = cells::weaken(&text, is_alone);
            text = checks::hoist(&panics::unshare(&weakened, &only_panics), &only_panics).into();
        }
        if is_entry {
            report::wire(&text, |name| report::callee(self.linker, name))
        } else {
            text.into()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::architecture::{SM_70, SM_90};

    const MODULE: &str = "\
.version 8.4
.target sm_90
.global .u64 table[1] = {format};
.func  (.param .b32 func_retval0) format(
)
{
\tret;
}
.func helper()
{
\tmov.b64 %rd1, table;
}
.visible .entry first(
\t.param .align 8 .b8 first_param_0[24]
)
{
\t// warpwise: .maxntid 64 precompile
\t// warpwise layouts: 17 4
\t{ // callseq 0
\tcall.uni helper, ();
\t}
}
.visible .entry second()
{
\tmov.b64 %rd1, table;
\tret;
}
.visible .entry third()
{
\tret;
}
";

    #[test]
    fn a_kernel_gets_what_it_needs_and_no_more() {
        let Split { units, runs_on_sm_70, .. } = split(MODULE, &[].into(), true).unwrap();
        let Unit { kernels, dependencies, code } = &units[0];
        let Attributes { packet_bytes, layouts, precompile, .. } = &kernels[0].attributes;
        assert_eq!((*packet_bytes, &layouts[..], *precompile), (24, &[17, 4][..], true));
        let first = dependencies.select(SM_90) + &code.select(SM_90);
        for wanted in [".target sm_90", ".func helper", "table[1]", ".global .b8 format[1];"] {
            assert!(first.contains(wanted), "{wanted} is not in {first}");
        }
        assert!(first.contains(")\n .maxntid 64\n{"));
        assert!(!first.contains("second") && !first.contains("func_retval0"));
        assert!(
            runs_on_sm_70
                && dependencies.select(SM_70).starts_with(".version 7.2\n.target sm_70\n")
        );
    }

    #[test]
    fn kernels_share_a_module_only_for_a_mutable_static() {
        let modules = |statics: &[&str]| {
            let units = split(MODULE, &statics.iter().map(|it| it.to_string()).collect(), true)
                .unwrap()
                .units;
            let symbols = |unit: Unit| unit.kernels.into_iter().map(|it| it.symbol).collect();
            units.into_iter().map(symbols).collect::<Vec<Vec<_>>>()
        };
        assert_eq!(modules(&[]).len(), 3);
        assert_eq!(modules(&["table"]), [vec!["second", "first"], vec!["third"]]);
    }

    #[test]
    fn a_call_through_a_pointer_keeps_every_function_whose_address_is_taken() {
        let module =
            MODULE.replace("\tcall.uni helper", "\tp : .callprototype ()_ ();\n\tcall.uni helper");
        let units = split(&module, &[].into(), true).unwrap().units;
        assert!(units[0].dependencies.as_str().contains("func_retval0) format("));
    }

    #[test]
    fn only_a_kernel_that_reaches_an_exit_can_fail() {
        let module = MODULE.replace("helper()\n{\n", "helper()\n{\n\texit;\n");
        let units = split(&module, &[].into(), true).unwrap().units;
        assert_eq!(units.iter().map(Unit::can_fail).collect::<Vec<_>>(), [true, false, false]);
    }

    #[test]
    fn a_function_without_code_is_named() {
        let module = ".extern .func missing\n()\n;\n.visible .entry third()\n{\n\tcall.uni missing, ();\n}\n";
        let error = split(module, &[].into(), true).err().unwrap().0;
        assert!(error.contains("`third` calls `missing`"), "{error}");
    }
}
