//! Times the textbook kernels, and prints `workload<TAB>warpwise<TAB>ms<TAB>checksum` as
//! `benches/textbook.cu` does. With the argument `small`, it runs each once at a size for the CPU.

use std::time::Instant;
use textbook_kernels::*;
use warpwise::{Number, Result, prelude::*};

warpwise::include_kernels!("textbook-kernels");

struct Bench {
    device: Device,
    is_small: bool,
}

impl Bench {
    fn size(&self, small: usize, large: usize) -> usize {
        if self.is_small { small } else { large }
    }

    fn noise<const N: usize>(&self, shape: [usize; N], seed: u32) -> Result<Array<f32>> {
        noise.map_on(&self.device, [shape.iter().product()], (seed,))?.into_shape(shape)
    }

    /// The median of 7 batches of about 20 ms, in milliseconds for each call.
    fn time(&self, mut call: impl FnMut() -> Result<()>) -> Result<f64> {
        let mut batch = |repeats: usize| -> Result<f64> {
            let start = Instant::now();
            (0..repeats).try_for_each(|_| call())?;
            self.device.synchronize()?;
            Ok(start.elapsed().as_secs_f64() * 1e3 / repeats as f64)
        };
        let first = batch(1)?;
        if self.is_small {
            return Ok(first);
        }
        let repeats = ((20.0 / batch(1)?) as usize).clamp(1, 200);
        let mut times = (0..7).map(|_| batch(repeats)).collect::<Result<Vec<_>>>()?;
        times.sort_by(f64::total_cmp);
        Ok(times[3])
    }
}

/// Prints a row. Its checksum weighs the elements by position, with weights from 1 to `period`.
fn report<T: Number>(name: &str, ms: f64, result: &Array<T>, period: usize) -> Result<()> {
    let weigh = |(i, x): (usize, &T)| x.cast::<f64>() * (i % period + 1) as f64;
    let sum: f64 = result.to_vec()?.iter().enumerate().map(weigh).sum();
    println!("user {name}\twarpwise\t{ms:.5}\t{sum:.6e}");
    Ok(())
}

fn main() -> Result<()> {
    let is_small = std::env::args().any(|argument| argument == "small");
    let device = if is_small { Device::auto()? } else { Device::gpu(0)? };
    let bench = Bench { device, is_small };
    eprintln!("on {}", bench.device);
    [dense, images, sparse, others].iter().try_for_each(|group| group(&bench))
}

fn dense(bench: &Bench) -> Result<()> {
    let shape = [bench.size(64, 4096); 2];
    let (a, b) = (bench.noise(shape, 1)?, bench.noise(shape, 2)?);
    let mut c = bench.device.zeros(shape)?;
    let grid = Grid::tiles(shape, [32, 32]);
    let ms = bench.time(|| matmul::<32>.launch(grid, (shape[0], &a, &b, &mut c)))?;
    report("matmul tiled", ms, &c, 7)?;
    c.fill(0.0)?;
    let grid = Grid::tiles(shape, [64, 64]);
    let ms = bench.time(|| matmul_registers.launch(grid, (&a, &b, &mut c)))?;
    report("matmul registers", ms, &c, 7)?;

    let n = bench.size(512, 1 << 17);
    let (bodies, mut pull) = (bench.noise([n, 4], 1)?, bench.device.zeros([n])?);
    let ms = bench.time(|| nbody.launch(Grid::threads(n), (&bodies, &mut pull)))?;
    report("nbody", ms, &pull, 7)
}

fn images(bench: &Bench) -> Result<()> {
    let shape = [bench.size(16, 512); 3];
    let (u, mut out) = (bench.noise(shape, 1)?, bench.device.zeros(shape)?);
    let ms = bench.time(|| stencil.map_into(&mut out, (&u, &u)))?;
    report("stencil", ms, &out, 7)?;

    let n = bench.size(64, 8192);
    let (image, weights) = (bench.noise([n + 4; 2], 1)?, bench.noise([5, 5], 2)?);
    let mut out = bench.device.zeros([n, n])?;
    let ms = bench.time(|| convolve.map_into(&mut out, (image.windows([5, 5])?, &weights)))?;
    report("convolve", ms, &out, 7)?;
    let image = bench.noise([n, n], 1)?;
    let ms = bench.time(|| transpose.launch(Grid::tiles([n, n], [32, 32]), (&image, &mut out)))?;
    report("transpose", ms, &out, 7)?;
    let ms = bench.time(|| mandelbrot.map_into(&mut out, (n as f32,)))?;
    report("mandelbrot", ms, &out, 7)
}

fn sparse(bench: &Bench) -> Result<()> {
    let (device, n) = (&bench.device, bench.size(256, 1 << 20));
    let starts = device.arange(0, 64 * n as u32 + 1, 64)?;
    let columns = nearby.map_on(device, [64 * n], (64, n))?;
    let (values, x) = (bench.noise([64 * n], 1)?.cast()?, bench.noise([n], 2)?.cast()?);
    let (matrix, mut out) = ((&starts, &columns, &values), device.zeros([n])?);
    let ms = bench.time(|| spmv.launch(Grid::threads(32 * n), (matrix, &x, &mut out)))?;
    report("spmv", ms, &out, 7)?;

    let neighbours = nearby.map_on(device, [64 * n], (1, 64 * n))?.into_shape([64, n])?;
    let positions = bench.noise([n, 3], 1)?.cast()?;
    let ms = bench.time(|| {
        out.fill(0.0)?;
        pairs.for_each_in([n], (&positions, &neighbours, &mut out))
    })?;
    report("pairs", ms, &out, 7)
}

fn others(bench: &Bench) -> Result<()> {
    let (device, n) = (&bench.device, bench.size(1024, 1 << 24));
    let (x, coefficients) = (bench.noise([n], 1)?.cast()?, bench.noise([256], 2)?.cast()?);
    let mut out = device.zeros([n])?;
    let ms = bench.time(|| polynomial.map_into(&mut out, (&x, &coefficients)))?;
    report("polynomial", ms, &out, 7)?;

    let mut table = device.zeros([2 * n])?;
    let ms = bench.time(|| table.fill(0).and_then(|()| insert.for_each_in([n], &mut table)))?;
    // Which slot a key gets depends on the order of the threads.
    report("hash insert", ms, &table, 1)?;

    let (keys, mut out) = (bench.noise([n], 1)?, device.zeros([n])?);
    let ms = bench.time(|| bitonic.launch(Grid::threads(n), (&keys, &mut out)))?;
    report("bitonic", ms, &out, 7)?;

    let (blocks, rounds) = (bench.size(4, 132), bench.size(3, 1000) as u32);
    let mut out = device.zeros([blocks * 256])?;
    let ms = bench.time(|| meet.launch(Grid::blocks(blocks, 256), (rounds, &mut out)))?;
    report("grid sync x1000", ms, &out, 7)
}
