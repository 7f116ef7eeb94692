//! Kernels from other compilers, on a GPU. `tests/driver` has the arguments that are refused.
#![cfg(feature = "cuda")]

use crate::support::*;
use test_kernels::exact::add_exactly;
use warpwise::foreign::{Argument, Module};
use warpwise::prelude::*;
use warpwise::{Result, ops};

const NVCC: &str = include_str!("nvcc.ptx");

#[test]
#[cfg_attr(not(has_gpu), ignore = "needs a GPU")]
fn nvcc_kernels_run_in_order_with_ours() -> Result<()> {
    let device = gpu().expect("this test needs a GPU");
    let axpy = Module::load(&device, NVCC)?.kernel("axpy")?;
    let (x, mut y) = (device.arange(0.0_f32, 1001.0, 1.0)?, device.full(1.0_f32, [1000])?);
    let tail = x.slice(s![1..])?;
    for _ in 0..3 {
        let (a, n) = (Argument::value(2.0_f32), Argument::value(1000));
        // SAFETY: both arrays have `n` elements.
        unsafe {
            axpy.launch(4, 256, 0, &[a, Argument::pointer(&tail), Argument::pointer_mut(&mut y), n])
        }?;
        ops::sub.update(&mut y, (&tail,))?;
    }
    assert_eq!(y.to_vec()?, Vec::from_iter((1..=1000).map(|i| (1 + 3 * i) as f32)));
    Ok(())
}

#[test]
#[cfg_attr(not(has_gpu), ignore = "needs a GPU")]
fn three_axes_a_struct_and_shared_memory_reach_the_kernel() -> Result<()> {
    let device = gpu().expect("this test needs a GPU");
    let reverse = Module::load(&device, NVCC)?.kernel("reverse")?;
    let mut out = device.zeros::<f64>([24 * 30])?;
    let stamp = Argument::value([0.5_f64.to_bits(), 2 | 3 << 32]);
    let arguments = [stamp, Argument::value(7_u8), Argument::pointer_mut(&mut out)];
    // SAFETY: the stamp has the grid's width and height, and each thread has an element and shared memory.
    unsafe { reverse.launch((2, 3, 4), (5, 3, 2), 60_000, &arguments) }?;
    let expected = (0..720).map(|i| 7.0 + 0.5 * f64::from(i / 30 * 30 + 29 - i % 30));
    assert_eq!(out.to_vec()?, Vec::from_iter(expected));
    Ok(())
}

#[test]
#[cfg_attr(not(has_gpu), ignore = "needs a GPU")]
fn rust_kernels_take_slices_in_either_convention() -> Result<()> {
    let device = gpu().expect("this test needs a GPU");
    let module = Module::load(&device, include_str!("rustc.ptx"))?;
    let (add, total) = (module.kernel("add")?, module.kernel("total")?);
    let (x, mut y) = (device.array(&[1.0_f32, 2.0], [2])?, device.full(10.0_f32, [3])?);
    let mut sum = device.zeros::<f32>([])?;
    // SAFETY: the kernels stay inside their slices, and one thread writes the sum.
    unsafe {
        add.launch(2, 32, 0, &[Argument::slice(&x), Argument::slice_mut(&mut y)])?;
        total.launch(1, 1, 0, &[Argument::slice(&y), Argument::pointer_mut(&mut sum)])?;
    }
    assert_eq!((y.to_vec()?, sum.item()?), (vec![11.0, 12.0, 10.0], 33.0));

    // A failure before it poisons what it writes.
    let mut failed = device.zeros([1])?;
    add_exactly.for_each((&device.full(5, [1])?, 1.0, &mut failed))?;
    let x = failed.to_f64()?.cast::<f32>()?;
    // SAFETY: as above.
    unsafe { add.launch(1, 1, 0, &[Argument::slice(&x), Argument::slice_mut(&mut y)]) }?;
    assert_error(y.to_vec(), &["add_exactly", "index out of bounds"]);
    Ok(())
}

#[test]
#[cfg_attr(not(has_gpu), ignore = "needs a GPU")]
fn bad_ptx_gives_the_drivers_log() -> Result<()> {
    let device = gpu().expect("this test needs a GPU");
    let bad = NVCC.replacen("fma.rn.f32", "fmaa.rn.f32", 1);
    assert_error(Module::load(&device, &bad), &["cannot load the PTX", "line", "fmaa"]);
    assert_error(Module::load(&device, ""), &["cannot load the PTX"]);
    Module::load(&device, &NVCC.replace('\n', "\r\n"))?.kernel("axpy")?;
    assert_eq!(device.full(2_u32, [3])?.sum(None)?.item()?, 6);
    Ok(())
}
