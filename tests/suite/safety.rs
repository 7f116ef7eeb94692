//! What safe code is promised, on each device. `driver` tests the host's half with no GPU.

use crate::support::*;
use test_kernels::safety::*;
use warpwise::prelude::*;

#[test]
fn an_unsafe_kernel_has_an_unsafe_launch() {
    on_each_device(|device| {
        let mut out = device.zeros::<f32>([6])?;
        // SAFETY: there are six threads.
        unsafe { numbers_unchecked.launch(Grid::blocks(2, 3), &mut out) }?;
        assert_eq!(out.to_vec()?, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0]);
        Ok(())
    });
}

#[test]
fn kernels_share_a_mutable_static() {
    on_each_device(|device| {
        let mut count = device.zeros([1])?;
        takes_a_ticket.launch_on(device, Grid::blocks(3, 50), ())?;
        counts_tickets.launch(Grid::blocks(1, 1), &mut count)?;
        assert_eq!(count.item()?, 150);
        Ok(())
    });
}

/// The kernel is safe to launch, and its loops have no bounds checks.
#[test]
fn a_reduction_refuses_a_line_outside_its_input() {
    use warpwise::gpu::__private::{Division, Divisor, Walk};
    use warpwise::gpu::kernels::reduce::{Plan, Step, THREADS, Total, total};
    on_each_device(|device| {
        let x = device.zeros::<f32>([64])?;
        for (stride, len) in [(1, 61), (-1, 6), (i64::MAX, 3), (1, 1 << 63), (1, u64::MAX)] {
            let plan = Plan {
                start: Step { input: 4, index: 0 },
                along: Step { input: stride, index: 0 },
                len,
                walk: Walk::new([1].into_iter()),
                division: Division { groups: Divisor::new(1), splits: 1, along_mask: 0 },
                vectors: 1,
                ..Plan::default()
            };
            let (mut sum, mut partials) = (device.zeros([1])?, device.zeros([1])?);
            let arguments =
                (plan, Total::SUM, &x, &mut sum, &mut partials, &mut device.zeros([1])?);
            let launched = total::along.launch(Grid::blocks(1, THREADS), arguments);
            assert_error(launched.and_then(|()| device.synchronize()), &["out of bounds"]);
        }
        Ok(())
    });
}

#[test]
#[cfg_attr(not(has_gpu), ignore = "needs a GPU")]
fn a_type_that_differs_in_the_ptx_is_refused() -> warpwise::Result<()> {
    let device = gpu().expect("this test needs a GPU");
    let mut x = device.zeros([4])?;
    assert_error(sets_reals.launch(Grid::blocks(1, 4), &mut x), &["`sets_reals`", "f64", "f32"]);
    assert_eq!(x.to_vec()?, [0.0; 4]);
    assert_eq!(copies_vectors.map(&device.array(&[[1.0, 2.0]], [])?)?.item()?, [1.0, 2.0]);
    Ok(())
}
