//! Lennard-Jones atoms in a periodic square, in units where their size, mass and well depth are 1.

use warpwise_gpu::Complex;
use warpwise_gpu::prelude::*;
use warpwise_gpu::reduce::Sum;

/// A position, a velocity or a force in the plane.
pub type Vector = Complex<f64>;

/// The cells along a side. Each is as wide as the force reaches.
pub const CELLS: usize = 16;
const REACH: f64 = 2.5;
/// The length of a side.
pub const SIDE: f64 = CELLS as f64 * REACH;
const STEP: f64 = 0.004;

/// A site of a square lattice with `rows` rows.
#[broadcast]
pub fn site(Position([row, column]): Position<2>, rows: usize) -> Vector {
    Vector::new(column as f64 + 0.5, row as f64 + 0.5) * (SIDE / rows as f64)
}

/// The first half of a step of velocity Verlet: the new position, and the velocity half-way.
#[broadcast]
pub fn drift(x: Vector, v: Vector, force: Vector) -> (Vector, Vector) {
    let v = v + force * (STEP / 2.0);
    let x = x + v * STEP;
    (Vector::new(x.re.rem_euclid(SIDE), x.im.rem_euclid(SIDE)), v)
}

/// The number of the cell that holds `x`, row by row.
#[broadcast]
pub fn cell_of(x: Vector) -> u32 {
    let along = |coordinate: f64| (coordinate / REACH) as usize % CELLS;
    (along(x.im) * CELLS + along(x.re)) as u32
}

/// The second half: the new velocity, the force, and the atom's energy. `atoms` has all the positions in
/// order of cell, and those of cell `i` are at `starts[i]..starts[i + 1]`.
#[broadcast(reduce = Sum)]
pub fn kick(
    v: Vector,
    _: Vector,
    x: Vector,
    atoms: &[Vector],
    starts: &[u64],
) -> (Vector, Vector, f64) {
    let potential = |inverse_sixth: f64| 4.0 * inverse_sixth * (inverse_sixth - 1.0);
    let nearest = |offset: f64| offset - SIDE * (offset / SIDE).round();
    let (home, mut force, mut energy) = (cell_of::call(x) as usize, Vector::ZERO, 0.0);
    for near in 0..9 {
        let [row, column] =
            [home / CELLS + near / 3, home + near % 3].map(|i| (i + CELLS - 1) % CELLS);
        let cell = row * CELLS + column;
        for other in &atoms[starts[cell] as usize..starts[cell + 1] as usize] {
            let apart = Vector::new(nearest(x.re - other.re), nearest(x.im - other.im));
            let square = apart.norm_sqr();
            if square > 0.0 && square < REACH * REACH {
                let inverse_sixth = square.powi(-3);
                force += apart * (24.0 * inverse_sixth * (2.0 * inverse_sixth - 1.0) / square);
                energy += (potential(inverse_sixth) - potential(REACH.powi(-6))) / 2.0;
            }
        }
    }
    let v = v + force * (STEP / 2.0);
    (v, force, energy + v.norm_sqr() / 2.0)
}
