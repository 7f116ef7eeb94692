//! Times the textbook kernels, with the rows and checksums of `benches/textbook.cu`.

use textbook::{Bench, report};
use textbook_kernels::*;
use warpwise::{Result, prelude::*};

warpwise::include_kernels!("textbook-kernels");

fn main() -> Result<()> {
    let bench = Bench::from_arguments()?;
    [dense, images, sparse, others].iter().try_for_each(|group| group(&bench))
}

fn dense(bench: &Bench) -> Result<()> {
    let shape = [bench.size(64, 4096); 2];
    let (a, b) = (bench.noise(shape, 1)?, bench.noise(shape, 2)?);
    let mut c = bench.device.zeros(shape)?;
    let grid = Grid::tiles(shape, [32, 32]);
    let ms = bench.time(|| matmul::<32>.launch(grid, (shape[0], &a, &b, &mut c)))?;
    report("user matmul tiled", ms, &c, 7)?;
    c.fill(0.0)?;
    let grid = Grid::tiles(shape, [64, 64]);
    let ms = bench.time(|| matmul_registers.launch(grid, (&a, &b, &mut c)))?;
    report("user matmul registers", ms, &c, 7)?;

    let n = bench.size(512, 1 << 17);
    let (bodies, mut pull) = (bench.noise([n, 4], 1)?, bench.device.zeros([n])?);
    let ms = bench.time(|| nbody.launch(Grid::threads(n), (&bodies, &mut pull)))?;
    report("user nbody", ms, &pull, 7)
}

fn images(bench: &Bench) -> Result<()> {
    let shape = [bench.size(16, 512); 3];
    let (u, mut out) = (bench.noise(shape, 1)?, bench.device.zeros(shape)?);
    let ms = bench.time(|| stencil.map_into(&mut out, (&u, &u)))?;
    report("user stencil", ms, &out, 7)?;

    let n = bench.size(64, 8192);
    let (image, weights) = (bench.noise([n + 4; 2], 1)?, bench.noise([5, 5], 2)?);
    let mut out = bench.device.zeros([n, n])?;
    let ms = bench.time(|| convolve.map_into(&mut out, (image.windows([5, 5])?, &weights)))?;
    report("user convolve", ms, &out, 7)?;
    let image = bench.noise([n, n], 1)?;
    let ms = bench.time(|| transpose.launch(Grid::tiles([n, n], [32, 32]), (&image, &mut out)))?;
    report("user transpose", ms, &out, 7)?;
    let ms = bench.time(|| mandelbrot.map_into(&mut out, (n as f32,)))?;
    report("user mandelbrot", ms, &out, 7)
}

fn sparse(bench: &Bench) -> Result<()> {
    let (device, n) = (&bench.device, bench.size(256, 1 << 20));
    let starts = device.arange(0, 64 * n as u32 + 1, 64)?;
    let columns = nearby.map_on(device, [64 * n], (64, n))?;
    let (values, x) = (bench.noise([64 * n], 1)?.cast()?, bench.noise([n], 2)?.cast()?);
    let (matrix, mut out) = ((&starts, &columns, &values), device.zeros([n])?);
    let ms = bench.time(|| spmv.launch(Grid::threads(32 * n), (matrix, &x, &mut out)))?;
    report("user spmv", ms, &out, 7)?;

    let neighbours = nearby.map_on(device, [64 * n], (1, 64 * n))?.into_shape([64, n])?;
    let positions = bench.noise([n, 3], 1)?.cast()?;
    let ms = bench.time(|| {
        out.fill(0.0)?;
        pairs.for_each_in([n], (&positions, &neighbours, &mut out))
    })?;
    report("user pairs", ms, &out, 7)
}

fn others(bench: &Bench) -> Result<()> {
    let (device, n) = (&bench.device, bench.size(1024, 1 << 24));
    let (x, coefficients) = (bench.noise([n], 1)?.cast()?, bench.noise([256], 2)?.cast()?);
    let mut out = device.zeros([n])?;
    let ms = bench.time(|| polynomial.map_into(&mut out, (&x, &coefficients)))?;
    report("user polynomial", ms, &out, 7)?;

    let mut table = device.zeros([2 * n])?;
    let ms = bench.time(|| table.fill(0).and_then(|()| insert.for_each_in([n], &mut table)))?;
    // Which slot a key gets depends on the order of the threads.
    report("user hash insert", ms, &table, 1)?;

    let (keys, mut out) = (bench.noise([n], 1)?, device.zeros([n])?);
    let ms = bench.time(|| bitonic.launch(Grid::threads(n), (&keys, &mut out)))?;
    report("user bitonic", ms, &out, 7)?;

    let (blocks, rounds) = (bench.size(4, 132), bench.size(3, 1000) as u32);
    let mut out = device.zeros([blocks * 256])?;
    let ms = bench.time(|| meet.launch(Grid::blocks(blocks, 256), (rounds, &mut out)))?;
    report("user grid sync x1000", ms, &out, 7)
}
