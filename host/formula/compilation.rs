//! The choice between interpreting a formula and compiling it.

/// When a [`Formula`](crate::Formula) is compiled for a GPU. The CPU device always interprets it.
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
