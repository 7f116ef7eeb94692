//! A sum of irregular terms over eight inputs: the text of `benches/big_expression.py`.

use rand_mt::Mt;
use warpwise::prelude::*;

pub const INPUTS: usize = 8;
pub const NAMES: [&str; INPUTS] = ["x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7"];

/// Gives the same numbers as Python's `random.Random`.
struct Random(Mt);

impl Random {
    fn below(&mut self, end: usize) -> usize {
        let shift = (end as u32).leading_zeros();
        std::iter::repeat_with(|| (self.0.next_u32() >> shift) as usize)
            .find(|it| *it < end)
            .unwrap_or(0)
    }

    /// Rounded to five decimal places.
    fn uniform(&mut self, low: f64, high: f64) -> f64 {
        let bits = u64::from(self.0.next_u32() >> 5) << 26 | u64::from(self.0.next_u32() >> 6);
        let value = low + (high - low) * (bits as f64 / (1_u64 << 53) as f64);
        (value * 1e5).round() / 1e5
    }
}

struct Term {
    form: usize,
    c: f64,
    a: f64,
    inputs: [usize; 3],
}

impl Term {
    fn text(&self) -> String {
        let [c, a] = [self.c, self.a].map(|number| format!("{number:?}").replace("e-", "e-0"));
        let [i, j, k] = self.inputs.map(|input| NAMES[input]);
        match self.form {
            0 => format!("{c}*sin({a}*{i} + {j})*{k}"),
            1 => format!("{c}*cos({a}*{i})*{j}"),
            2 => format!("{c}*{i}*{j}*{k}"),
            3 => format!("{c}*exp(-{a}*{i}*{j})"),
            4 => format!("{c}*{i}/({a} + {j}*{j})"),
            _ => format!("{c}*sqrt({a} + {i}*{i})"),
        }
    }

    fn value(&self, x: [f64; INPUTS]) -> f64 {
        let Self { c, a, .. } = self;
        let [i, j, k] = self.inputs.map(|input| x[input]);
        match self.form {
            0 => c * (a * i + j).sin() * k,
            1 => c * (a * i).cos() * j,
            2 => c * i * j * k,
            3 => c * (-a * i * j).exp(),
            4 => c * i / (a + j * j),
            _ => c * (a + i * i).sqrt(),
        }
    }
}

pub struct BigExpression(Vec<Term>);

impl BigExpression {
    pub fn new(terms: usize) -> Self {
        let mut random = Random(Mt::new_with_key([1]));
        let term = |_| Term {
            form: random.below(6),
            c: random.uniform(-1.0, 1.0),
            a: random.uniform(0.5, 4.0),
            inputs: std::array::from_fn(|_| random.below(INPUTS)),
        };
        Self((0..terms).map(term).collect())
    }

    pub fn text(&self) -> String {
        self.0.iter().map(Term::text).collect::<Vec<_>>().join(" +\n")
    }

    /// The reference value, computed on the host.
    pub fn value(&self, x: [f64; INPUTS]) -> f64 {
        self.0.iter().map(|term| term.value(x)).sum()
    }

    /// For inputs in `[0, 1)`. After `n` terms the sum is about `√n`, and each `f32` addition
    /// rounds that by up to 6e-8 of itself. Those errors add as a random walk, to about `3e-8 · n`,
    /// and this allows ten times that.
    pub fn tolerance(&self) -> f64 {
        3e-7 * self.0.len() as f64
    }
}

pub fn eval(formula: &Formula, inputs: &[Array<f32>]) -> warpwise::Result<Array<f32>> {
    formula.eval(NAMES.iter().zip(inputs))
}

#[cfg(test)]
mod tests {
    /// The figures are those of the output of `benches/big_expression.py 10000`.
    #[test]
    fn the_text_is_the_one_that_the_peers_get() {
        let text = super::BigExpression::new(10_000).text() + "\n";
        let digest =
            text.bytes().fold(0_u64, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
        assert_eq!((text.len(), digest), (293_937, 14_079_433_390_161_372_840));
    }
}
