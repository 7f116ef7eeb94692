//! What the two halves of a fused kernel know of each other.

use crate::broadcast::operand::Outputs;

/// Where a function's results go, given as the list of sinks `Results`.
#[diagnostic::on_unimplemented(
    message = "this function's results cannot go there",
    note = "`reduce` takes the last result, `scatter` an index and a number of 32 or 64 bits, and \
            `histogram` one number"
)]
pub trait Consumer<Results: Outputs>: 'static {
    /// The results that go to arrays instead.
    type Written: Outputs;
    type Value: Copy;
    /// What the host sends.
    type Arguments: Copy;
    /// Types that no parameter of the function has, and that both builds must agree on.
    type Settings;
    type State;
    type Output;
    /// The smallest block and the largest.
    const THREADS: (usize, usize);

    fn split(results: Results::Item) -> (<Self::Written as Outputs>::Item, Self::Value);

    /// The whole of one thread. Outside `values`, it awaits the previous launch before it accesses
    /// global memory.
    ///
    /// # Safety
    /// The host bound `arguments` for this launch, and planned it together with `values`.
    unsafe fn consume(arguments: &Self::Arguments, values: &impl Values<Self::Value>);
}

/// The values of a function. They form lines, each line has places, and each place is a run of values.
pub trait Values<V> {
    fn lines(&self) -> u32;

    /// The address of the result of `line`, if there is an array of results.
    fn result(&self, line: u32) -> usize;

    /// Hands `fold` the values at every `stride`th place of `line`, from `first` on.
    ///
    /// # Safety
    /// The line exists, and nothing else in the launch visits those places.
    unsafe fn visit(&self, line: u32, first: u32, stride: u32, fold: &mut impl Fold<V>);
}

/// What a thread does with its values.
pub trait Fold<V> {
    fn one(&mut self, value: V);

    #[inline(always)]
    fn four(&mut self, [a, b, c, d]: [V; 4]) {
        self.one(a);
        self.one(b);
        self.one(c);
        self.one(d);
    }
}
