//! [`Formula`]: making one, and what it can say of itself.

use super::cache::Cache;
use super::compilation::Compilation;
use super::expr::{self, Expr};
use super::graph::{Definition, Graph, path};
use super::text::{self, Syntax, nearest, quoted};
use crate::{Error, Result};
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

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
    pub(super) shared: Arc<Shared>,
    pub(super) compilation: Compilation,
}

/// What the clones of a formula share.
pub(super) struct Shared {
    pub graph: Arc<Graph>,
    /// For each name of an input, the index of the first of the graph's inputs that has it.
    first_uses: Vec<usize>,
    /// The index of each result by its name. It is made when a name is first looked up.
    result_indices: OnceLock<HashMap<Box<str>, usize>>,
    /// The source, if it was parsed, for errors that quote it.
    pub text: Option<Arc<str>>,
    pub plans: Mutex<Cache>,
    pub ran_compiled: AtomicBool,
}

impl Formula {
    /// The longest text, in bytes: 64 MiB. The costliest such text takes 3.6 GB to evaluate.
    pub const MAX_BYTES: usize = 64 << 20;
    /// The deepest nesting of brackets, or of blocks, in a text: 100,000.
    pub const MAX_DEPTH: usize = text::MAX_DEPTH;

    pub(super) fn from_graph(graph: Graph, text: Option<Arc<str>>) -> Self {
        let mut seen = HashSet::new();
        let is_first = |index: &usize| seen.insert(path::name(&graph.inputs[*index].0));
        let shared = Shared {
            first_uses: (0..graph.inputs.len()).filter(is_first).collect(),
            result_indices: OnceLock::new(),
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
    /// [`Error::Formula`], with its line and column. For whole functions, subscripts, and each
    /// language's own meaning of `/` and `%`, use [`parse_as`](Self::parse_as).
    pub fn parse(text: &str) -> Result<Self> {
        Self::read(text, None)
    }

    /// Reads straight-line numeric code in C, C++, Julia or Python, as that language means it.
    ///
    /// The text is statements, or one function. Loops, pointers and macros are errors. Code that is valid
    /// but likely a mistake, such as `2^3` in C, gets a warning on standard error.
    ///
    /// ```
    /// use warpwise::{Device, Formula, formula::Syntax};
    ///
    /// let code = "void f(const double *a, double x, double *out) {
    ///     out[0] = x < 0 ? 0 : a[1]*x;
    ///     out[1] = 7/2;  // integers
    /// }";
    /// let device = Device::auto()?;
    /// let (a, x) = (device.array(&[5.0, 2.0], [2])?, device.array(&[-1.0, 4.0], [2])?);
    /// let out = Formula::parse_as(code, Syntax::C)?.eval([("a", &a), ("x", &x)])?;
    /// assert_eq!((out.shape(), out.to_vec()?), (&[2, 2][..], vec![0.0, 8.0, 3.0, 3.0]));
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn parse_as(text: &str, syntax: Syntax) -> Result<Self> {
        Self::read(text, Some(syntax))
    }

    fn read(text: &str, syntax: Option<Syntax>) -> Result<Self> {
        if text.len() > Self::MAX_BYTES {
            let len = text.len();
            return Err(Error::Invalid(format!(
                "the formula has {len} bytes, and the limit is 64 MiB"
            )));
        }
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        Ok(Self::from_graph(text::parse(text, syntax)?, Some(text.into())))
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
        self.shared.first_uses.iter().map(|index| path::name(&self.shared.graph.inputs[*index].0))
    }

    /// The names of the results: what the code returns or writes through its parameters, or else what it
    /// assigns and never reads. A result that has no name is `result`, or `result_0` and so on.
    ///
    /// ```
    /// let formula = warpwise::Formula::parse("r = hypot(x, y); cosine = x/r; sine = y/r")?;
    /// assert!(formula.results().eq(["cosine", "sine"]));
    /// assert_eq!(formula.last_result(), "sine");
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn results(&self) -> impl ExactSizeIterator<Item = &str> {
        self.shared.graph.results.iter().map(|(name, _)| &**name)
    }

    /// The one of the [`results`](Self::results) that is returned or assigned last. It is the one that
    /// [`eval`](Self::eval) gives.
    pub fn last_result(&self) -> &str {
        &self.shared.graph.results[self.shared.graph.result].0
    }

    /// The results or other values of these names.
    pub(super) fn find(&self, names: &[&str]) -> Result<Vec<&Definition>> {
        let Shared { graph, result_indices, .. } = &*self.shared;
        let indices =
            result_indices.get_or_init(|| self.results().map(Box::from).zip(0..).collect());
        let find = |name: &&str| {
            let result = indices.get(*name).map(|index| &graph.results[*index].1);
            result.or_else(|| graph.names.get(*name)).ok_or_else(|| {
                let advice =
                    nearest(name, "one", graph.names.keys().map(|it| &**it).chain(self.results()));
                Error::Invalid(format!("the formula has no value named {}{advice}", quoted(name)))
            })
        };
        names.iter().map(find).collect()
    }
}

impl std::str::FromStr for Formula {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text)
    }
}

/// One operation to a line, as text that [`parse`](Formula::parse) reads back. The text of a gradient
/// has the derivatives at each element, without their sums.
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
