//! Formulas of any size, given at run time. Start at [`Formula`].
//!
//! ```
//! use warpwise::{Device, Formula, formula::Expr};
//!
//! let x = Device::auto()?.array(&[1.0, 2.0], [2])?;
//! for formula in [Formula::parse("x^2 + 1")?, Formula::new(Expr::input("x").pow(2) + 1)?] {
//!     assert_eq!(formula.eval([("x", &x)])?.to_vec()?, [2.0, 5.0]);
//! }
//! # Ok::<(), warpwise::Error>(())
//! ```

mod allocate;
mod batch;
mod bind;
mod cache;
#[cfg(feature = "cuda")]
mod compile;
mod encode;
mod expr;
mod graph;
mod input;
mod lex;
mod names;
mod parse;
mod plan;
mod print;
mod schedule;
mod step;
mod tape;
mod tuning;

pub use crate::error::diagnostic::Diagnostic;
pub use expr::Expr;
pub use input::{Input, Operand, Output, Precision};

use crate::device::lock;
use crate::{Device, Error, Result};
use cache::Cache;
use graph::{Graph, Id};
use input::sealed::Output as _;
use plan::Plan;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// Element-wise arithmetic over named arrays, from one line to millions.
///
/// The first evaluation starts at once, on an interpreter. On a GPU, a formula that is used again
/// is compiled in the background, and gives the same bits when it switches over. Clones share that
/// work, and threads may share a formula.
///
/// ```
/// use warpwise::{Device, Formula};
///
/// let device = Device::auto()?;
/// let x = device.array(&[3.0_f32, 0.0], [2, 1])?;
/// let y = device.array(&[4.0_f32, 0.0], [2])?;
/// let formula = Formula::parse("r = sqrt(x^2 + y^2); where(r > 3, r, -1)")?;
/// assert!(formula.inputs().eq(["x", "y"]));
/// assert_eq!(formula.eval([("x", &x), ("y", &y)])?.to_vec()?, [5.0, -1.0, 4.0, -1.0]);
/// # Ok::<(), warpwise::Error>(())
/// ```
#[derive(Clone)]
pub struct Formula {
    shared: Arc<Shared>,
    compilation: Compilation,
}

struct Shared {
    graph: Arc<Graph>,
    text: Option<Box<str>>,
    plans: Mutex<Cache>,
    ran_compiled: AtomicBool,
}

/// When a [`Formula`] is compiled for a GPU. The CPU device always interprets it.
///
/// ```
/// use warpwise::{Device, Formula, formula::Compilation};
///
/// let x = Device::auto()?.array(&[1.0_f32, 2.0], [2])?;
/// let formula = Formula::parse("2*x + 1")?.with_compilation(Compilation::Off);
/// assert_eq!(formula.eval([("x", &x)])?.to_vec()?, [3.0, 5.0]);
/// assert!(!formula.ran_compiled());
/// # Ok::<(), warpwise::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Compilation {
    /// On other threads, from its second evaluation. It is used once it is ready, if it is faster.
    #[default]
    Background,
    /// At its first evaluation, which waits for that. It is always used.
    Wait,
    /// Never.
    Off,
}

impl Formula {
    /// The longest text, in bytes: 64 MiB. The costliest such text takes 3.6 GB to evaluate.
    pub const MAX_BYTES: usize = 64 << 20;
    /// The deepest nesting of parentheses in a text.
    pub const MAX_DEPTH: usize = 100_000;

    fn of(graph: Graph, text: Option<Box<str>>) -> Self {
        let graph = Arc::new(graph);
        let (plans, ran_compiled, compilation) = Default::default();
        Self { shared: Arc::new(Shared { graph, text, plans, ran_compiled }), compilation }
    }

    /// Reads arithmetic as SymPy, Python, Julia and C print it.
    ///
    /// Statements are `name = expression`, ended by a line break or `;`. The last is the result,
    /// and needs no name. Any name without a value is an input. A mistake is an
    /// [`Error::Formula`], with its line and column.
    pub fn parse(text: &str) -> Result<Self> {
        if text.len() > Self::MAX_BYTES {
            let len = text.len();
            return Err(Error::Invalid(format!(
                "the formula has {len} bytes, and the limit is 64 MiB"
            )));
        }
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        Ok(Self::of(parse::parse(text)?, Some(text.into())))
    }

    /// The formula of an [`Expr`]. It fails if an input has a name that text could not use.
    pub fn new(result: impl Into<Expr>) -> Result<Self> {
        Ok(Self::of(expr::lower(&[(None, &result.into())])?, None))
    }

    /// A formula with these values for [`eval_named`](Self::eval_named). The last is the result.
    ///
    /// ```
    /// use warpwise::{Device, Formula, formula::Expr};
    ///
    /// let x = Expr::input("x");
    /// let formula = Formula::named([("twice", 2.0 * &x), ("square", &x * &x)])?;
    /// let three = Device::auto()?.full(3.0_f64, [])?;
    /// assert_eq!(formula.eval_named(["twice"], [("x", &three)])?[0].item()?, 6.0);
    /// assert_eq!(formula.eval([("x", &three)])?.item()?, 9.0);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn named(values: impl IntoIterator<Item = (impl AsRef<str>, Expr)>) -> Result<Self> {
        let values: Vec<_> = values.into_iter().collect();
        let values: Vec<_> =
            values.iter().map(|(name, expr)| (Some(name.as_ref()), expr)).collect();
        if values.is_empty() {
            return Err(Error::Invalid("a formula needs at least one value".into()));
        }
        Ok(Self::of(expr::lower(&values)?, None))
    }

    /// The same formula, compiled at another time or never.
    ///
    /// ```
    /// use warpwise::{Device, Formula, formula::Compilation};
    ///
    /// let x = Device::auto()?.array(&[1.0_f32, 2.0], [2])?;
    /// let formula = Formula::parse("2*x + 1")?.with_compilation(Compilation::Wait);
    /// assert_eq!(formula.eval([("x", &x)])?.to_vec()?, [3.0, 5.0]);
    /// assert_eq!(formula.ran_compiled(), x.device().is_gpu());
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    #[must_use]
    pub fn with_compilation(&self, compilation: Compilation) -> Self {
        Self { shared: self.shared.clone(), compilation }
    }

    /// Whether the latest evaluation, of this or of a clone, ran compiled code.
    pub fn ran_compiled(&self) -> bool {
        self.shared.ran_compiled.load(Relaxed)
    }

    /// The names of the inputs, in the order of their first use.
    pub fn inputs(&self) -> impl ExactSizeIterator<Item = &str> {
        self.shared.graph.inputs.iter().map(|(name, _)| &**name)
    }

    /// The result, in a new row-major array on the inputs' device.
    ///
    /// The inputs broadcast together, and those that the result does not depend on are ignored.
    /// [`Operand`] gives the type of the arithmetic and of the result.
    pub fn eval<'a, I: Operand<'a>>(
        &self,
        inputs: impl IntoIterator<Item = (impl AsRef<str>, I)>,
    ) -> Result<I::Output> {
        Ok(self.typed(None, &[self.shared.graph.result], inputs)?.remove(0))
    }

    /// As [`eval`](Self::eval), where no input need be an array.
    ///
    /// ```
    /// use warpwise::{Device, Formula, formula::Output};
    ///
    /// let result = Formula::parse("k / 4")?.eval_on(&Device::auto()?, [("k", 3.into())])?;
    /// let Output::F64(result) = result else { panic!() };
    /// assert_eq!(result.item()?, 0.75);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn eval_on<'a>(
        &self,
        device: &Device,
        inputs: impl IntoIterator<Item = (impl AsRef<str>, Input<'a>)>,
    ) -> Result<Output> {
        Ok(self.typed(Some(device), &[self.shared.graph.result], inputs)?.remove(0))
    }

    /// Several named values in one pass, all of one shape and type.
    ///
    /// The tape and the compiled code are kept for the 64 lists of results that were used last, and
    /// for up to 1,024 if they are short.
    ///
    /// ```
    /// use warpwise::{Device, Formula};
    ///
    /// let x = Device::auto()?.array(&[1.0, 2.0], [2])?;
    /// let formula = Formula::parse("square = x*x; value = square*x; slope = 3*square")?;
    /// let results = formula.eval_named(["value", "slope"], [("x", &x)])?;
    /// assert_eq!(results[0].to_vec()?, [1.0, 8.0]);
    /// assert_eq!(results[1].to_vec()?, [3.0, 12.0]);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn eval_named<'a, I: Operand<'a>>(
        &self,
        results: impl IntoIterator<Item = impl AsRef<str>>,
        inputs: impl IntoIterator<Item = (impl AsRef<str>, I)>,
    ) -> Result<Vec<I::Output>> {
        let known = &self.shared.graph.names;
        let find = |name: &str| {
            known.get(name).copied().ok_or_else(|| {
                let advice = names::nearest(name, "one", known.keys().map(|name| &**name));
                Error::Invalid(format!(
                    "the formula has no value named {}{advice}",
                    names::quoted(name)
                ))
            })
        };
        let results: Vec<_> =
            results.into_iter().map(|it| find(it.as_ref())).collect::<Result<_>>()?;
        self.typed(None, &results, inputs)
    }

    fn typed<'a, I: Operand<'a>>(
        &self,
        device: Option<&Device>,
        results: &[Id],
        inputs: impl IntoIterator<Item = (impl AsRef<str>, I)>,
    ) -> Result<Vec<I::Output>> {
        let inputs: Vec<(_, Input)> =
            inputs.into_iter().map(|(name, it)| (name, it.into())).collect();
        let inputs: Vec<_> = inputs.iter().map(|(name, input)| (name.as_ref(), input)).collect();
        Ok(self.run(device, results, &inputs)?.into_iter().map(I::Output::pick).collect())
    }

    fn run(
        &self,
        device: Option<&Device>,
        results: &[Id],
        inputs: &[(&str, &Input)],
    ) -> Result<Vec<Output>> {
        let Shared { graph, plans, ran_compiled, .. } = &*self.shared;
        let (plan, evicted) =
            lock(plans).get(results, || Plan::new(schedule::schedule(graph, results)));
        drop(evicted);
        let bound = bind::bind(&self.shared, &plan.schedule.inputs, device, inputs)?;
        let allocate = |_| match bound.double {
            true => bound.device.unfilled(&bound.shape).map(Output::F64),
            false => bound.device.unfilled(&bound.shape).map(Output::F32),
        };
        let outputs: Vec<_> = results.iter().map(allocate).collect::<Result<_>>()?;
        let mut compiled = false;
        if !outputs.is_empty() && !bound.shape.contains(&0) {
            let outputs: Vec<_> = outputs.iter().map(Output::untyped).collect();
            for batch in batch::batches(&bound, &outputs)? {
                compiled = plan.run(&batch, self.compilation)?;
            }
        }
        ran_compiled.store(compiled, Relaxed);
        Ok(outputs)
    }
}

impl std::str::FromStr for Formula {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text)
    }
}

/// One operation to a line, as text that [`parse`](Formula::parse) reads back.
impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        print::print(&self.shared.graph, f)
    }
}

impl fmt::Debug for Formula {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Graph { inputs, nodes, .. } = &*self.shared.graph;
        write!(f, "Formula({} inputs, {} values)", inputs.len(), nodes.len())
    }
}
