//! [`Formula`], which takes each evaluation through the stages.

use super::bind::{self, Input, Operand, Output, sealed::Output as _};
use super::cache::Cache;
use super::compilation::Compilation;
use super::expr::{self, Expr};
use super::graph::{Graph, Id};
use super::plan::Plan;
use super::schedule::schedule;
use super::text::{self, nearest, quoted};
use crate::device::lock;
use crate::{Device, Error, Result};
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

/// What the clones of a formula share.
struct Shared {
    graph: Arc<Graph>,
    /// The source, if it was parsed, for errors that quote it.
    text: Option<Box<str>>,
    plans: Mutex<Cache>,
    ran_compiled: AtomicBool,
}

impl Formula {
    /// The longest text, in bytes: 64 MiB. The costliest such text takes 3.6 GB to evaluate.
    pub const MAX_BYTES: usize = 64 << 20;
    /// The deepest nesting of parentheses in a text: 100,000.
    pub const MAX_DEPTH: usize = text::MAX_DEPTH;

    fn from_graph(graph: Graph, text: Option<Box<str>>) -> Self {
        let shared = Shared {
            graph: Arc::new(graph),
            text,
            plans: Mutex::default(),
            ran_compiled: AtomicBool::new(false),
        };
        Self { shared: Arc::new(shared), compilation: Compilation::default() }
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
        Ok(Self::from_graph(text::parse(text)?, Some(text.into())))
    }

    /// The formula of an [`Expr`]. It fails if an input has a name that text could not use.
    pub fn new(result: impl Into<Expr>) -> Result<Self> {
        Ok(Self::from_graph(expr::lower(&[(None, &result.into())])?, None))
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
        Ok(Self::from_graph(expr::lower(&values)?, None))
    }

    /// A clone that is compiled when `compilation` says.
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
        Ok(self.eval_typed(None, &[self.shared.graph.result], inputs)?.remove(0))
    }

    /// As [`eval`](Self::eval) on the given device, so all the inputs may be numbers.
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
        Ok(self.eval_typed(Some(device), &[self.shared.graph.result], inputs)?.remove(0))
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
                let advice = nearest(name, "one", known.keys().map(|name| &**name));
                Error::Invalid(format!("the formula has no value named {}{advice}", quoted(name)))
            })
        };
        let results: Vec<_> =
            results.into_iter().map(|it| find(it.as_ref())).collect::<Result<_>>()?;
        self.eval_typed(None, &results, inputs)
    }

    /// Erases the inputs' types and restores the outputs', so that the rest is compiled only once.
    fn eval_typed<'a, I: Operand<'a>>(
        &self,
        device: Option<&Device>,
        results: &[Id],
        inputs: impl IntoIterator<Item = (impl AsRef<str>, I)>,
    ) -> Result<Vec<I::Output>> {
        let inputs: Vec<(_, Input)> =
            inputs.into_iter().map(|(name, it)| (name, it.into())).collect();
        let inputs: Vec<_> = inputs.iter().map(|(name, input)| (name.as_ref(), input)).collect();
        Ok(self
            .eval_untyped(device, results, &inputs)?
            .into_iter()
            .map(I::Output::from_output)
            .collect())
    }

    fn eval_untyped(
        &self,
        device: Option<&Device>,
        results: &[Id],
        inputs: &[(&str, &Input)],
    ) -> Result<Vec<Output>> {
        let Shared { graph, text, plans, ran_compiled } = &*self.shared;
        let (plan, evicted) = lock(plans).get(results, || Plan::new(schedule(graph, results)));
        drop(evicted);
        let bound = bind::resolve(graph, text.as_deref(), &plan.schedule.inputs, device, inputs)?;
        let allocate = |_| match bound.double {
            true => bound.device.unfilled(&bound.shape).map(Output::F64),
            false => bound.device.unfilled(&bound.shape).map(Output::F32),
        };
        let outputs: Vec<_> = results.iter().map(allocate).collect::<Result<_>>()?;
        let mut compiled = false;
        if !outputs.is_empty() && !bound.shape.contains(&0) {
            let outputs: Vec<_> = outputs.iter().map(Output::untyped).collect();
            for batch in bind::batches(&bound, &outputs)? {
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
        text::print(&self.shared.graph, f)
    }
}

impl fmt::Debug for Formula {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Graph { inputs, nodes, .. } = &*self.shared.graph;
        write!(f, "Formula({} inputs, {} values)", inputs.len(), nodes.len())
    }
}
