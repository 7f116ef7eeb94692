//! Recordings, and the scatters that do not wait.

use crate::support::*;
use test_kernels::faults::passes_no_sync;
use test_kernels::fused::{affine, difference, exchange, positive};
use warpwise::gpu::reduce::Sum;
use warpwise::prelude::*;
use warpwise::scatter::{Bins, Op};
use warpwise::{Error, Result, ops};

/// One of each kind of operation, each of which needs the one before.
fn mixed_step(x: &mut Array<i32>, y: &mut Array<i32>, formula: &Formula) -> Result<()> {
    let count = exchange.update_reduce((&mut *x, &mut *y), Sum, None, (3,))?.cast::<i32>()?;
    let cells = (&ops::abs.map(&(&*x + &count)?)? % 11)?;
    let sums = y.scatter_queued(&cells, 11, Op::Add)?;
    let counts = (&cells.bincount_queued(11)?
        + &difference.histogram(&Bins::even(11, -9.0, 9.0)?, (&*x, &*y))?)?;
    let mixed = (&(&sums + &counts.cast()?)? % 97)?.gather_queued(&cells)?;
    let tripled = formula.eval([("x", &mixed.cast::<f32>()?)])?.cast::<i32>()?;
    let is_odd = ops::ne.map((&(&tripled % 2)?, 0))?;
    let offset = (&affine.reduce(Sum, None, (&tripled, 1))? % 5)?.cast::<i32>()?;
    ops::select.map_into(&mut *x, (&is_odd, &(&tripled + &offset)?, &tripled.max(None)?))?;
    ops::rem.update(y, (50,))
}

#[test]
fn a_replay_does_what_the_calls_would() {
    on_each_device(|device| {
        let formula = Formula::parse("3*x")?;
        let start = || Ok::<_, Error>((numbers(device, [5000])?, device.arange(0, 5000, 1)?));
        let ((mut x, mut y), (mut a, mut b)) = (start()?, start()?);
        let mut step = device.record(|| mixed_step(&mut x, &mut y, &formula))?;
        assert_eq!(x.to_vec()?, a.to_vec()?, "recording runs nothing");
        drop(formula);
        let formula = Formula::parse("3*x")?;
        for times in [1, 0, 3] {
            step.run(times)?;
            (0..times).try_for_each(|_| mixed_step(&mut a, &mut b, &formula))?;
            assert_eq!((x.to_vec()?, y.to_vec()?), (a.to_vec()?, b.to_vec()?));
            [&mut y, &mut b].into_iter().try_for_each(|it| ops::add.update(it, (1,)))?;
        }
        device.record(|| Ok(()))?.run(2)
    });
}

#[test]
fn each_launch_of_a_replay_sees_the_one_before() {
    on_each_device(|device| {
        let (len, times) = if device.is_gpu() { (100_000, 40) } else { (1000, 5) };
        let (mut x, mut y) = (device.arange(0, len, 1)?, device.zeros([len as usize])?);
        let mut step = device.record(|| {
            ops::add.map_into(&mut y, (x.slice(s![..;-1])?, 1))?;
            let sum = affine.reduce(Sum, None, (&y, &y))?.cast::<i32>()?;
            let zero = (&sum - &y.sum(None)?.cast()?)?;
            ops::add.map_into(&mut x, (y.slice(s![..;-1])?, &zero))
        })?;
        step.run(times)?;
        assert!(x.to_vec()?.into_iter().eq(times as i32..len + times as i32));
        Ok(())
    });
}

#[test]
fn a_recording_keeps_its_arrays_and_reuses_its_temporaries() {
    on_each_device(|device| {
        let (mut x, ones) = (device.zeros::<u32>([1 << 18])?, device.full(1, [1 << 18])?);
        let before = device.memory_held()?;
        let mut step = device.record(|| (0..100).try_for_each(|_| x.assign(&(&x + &ones)?)))?;
        assert!(device.memory_held()? - before <= 32 << 20);
        drop(ones);
        let _others = [device.full(9_u32, [1 << 18])?, device.full(9, [1 << 18])?];
        step.run(2)?;
        assert_eq!((x.min(None)?.item()?, x.max(None)?.item()?), (200, 200));
        Ok(())
    });
}

#[test]
fn the_first_failure_of_any_replay_is_reported() {
    on_each_device(|device| {
        let (mut x, mut out, unrelated) =
            (device.full(3, [40])?, device.zeros([40])?, device.full(1_i32, [2])?);
        // The second kernel fails in the third replay, and the first in the fifth.
        let mut step = device.record(|| {
            ops::div.map_into(&mut out, (1, &(&x + 1)?))?;
            ops::sub.update(&mut x, (1,))?;
            x.sum(None)?;
            positive.map_into(&mut out, &x)
        })?;
        let found = fault(device, step.run(6));
        let line = marked_line(include_str!("../kernels/src/fused.rs"), "<- positive");
        assert_eq!((found.kernel(), found.line(), found.elements().len()), ("positive", line, 1));
        assert!(matches!(x.to_vec(), Err(Error::Poisoned(_))));
        assert!(matches!(step.run(1), Err(Error::Poisoned(_))));
        assert_eq!(unrelated.sum(None)?.item()?, 2);

        x.fill(9)?;
        step.run(2)?;
        assert_eq!(out.to_vec()?, [7; 40]);
        assert_eq!(fault(device, step.run(7)).kernel(), "positive");
        Ok(())
    });
}

#[test]
fn a_cooperative_grid_replays() {
    on_each_device(|device| {
        let mut passed = device.zeros([1])?;
        device.record(|| passes_no_sync.launch(Grid::blocks(2, 32), &mut passed))?.run(5)?;
        assert_eq!(passed.item()?, 320);
        let mut failing =
            device.record(|| passes_no_sync.launch(Grid::blocks(3, 32), &mut passed))?;
        assert_eq!(fault(device, failing.run(3)).message(), "one gives up");
        Ok(())
    });
}

#[test]
fn what_cannot_be_recorded_is_named() {
    on_each_device(|device| {
        let (mut x, indices, mut host) =
            (device.full(5, [2])?, device.zeros::<u32>([2])?, device.pinned(2)?);
        let mut other = device.record(|| Ok(()))?;
        let refused = |name: &str, call: &mut dyn FnMut() -> Result<()>| {
            assert_error(device.record(call), &[&format!("`{name}` cannot be recorded")]);
        };
        refused("to_vec", &mut || x.fill(0).and_then(|()| x.to_vec().map(drop)));
        refused("item", &mut || x.sum(None)?.item().map(drop));
        refused("to_ndarray", &mut || x.to_ndarray().map(drop));
        refused("to_device", &mut || x.to_device(&Device::cpu()).map(drop));
        refused("copy_to_slice", &mut || x.copy_to_slice(&mut [0; 2]));
        refused("copy_from_slice", &mut || x.copy_from_slice(&[0; 2]));
        refused("copy_to_pinned", &mut || x.copy_to_pinned(&mut host));
        refused("copy_from_pinned", &mut || x.copy_from_pinned(&host));
        refused("Device::array", &mut || device.array(&[1], [1]).map(drop));
        refused("synchronize", &mut || device.synchronize());
        refused("clear_poison", &mut || x.clear_poison());
        refused("scatter", &mut || x.scatter(&indices, 1, Op::Add).map(drop));
        refused("gather", &mut || x.gather(&indices).map(drop));
        refused("bincount", &mut || indices.bincount(1).map(drop));
        refused("record", &mut || device.record(|| Ok(())).map(drop));
        refused("Recording::run", &mut || other.run(1));
        assert_eq!(x.to_vec()?, [5, 5]);

        assert_error(device.record(|| (&x + 1).map(|next| x = next)), &["replaces an array"]);
        let panicking = std::panic::AssertUnwindSafe(|| device.record(|| panic!("in the step")));
        assert!(std::panic::catch_unwind(panicking).is_err());
        device.synchronize()
    });
}

#[test]
fn another_thread_sees_only_whole_replays() {
    on_each_device(|device| {
        let mut x = device.zeros::<i32>([2, 3000])?;
        let mut step = device.record(|| {
            (0..2).try_for_each(|row| ops::add.update(&mut x.view_mut().slice(s![row])?, (1,)))
        })?;
        std::thread::scope(|scope| {
            let replays = scope.spawn(move || (0..300).try_for_each(|_| step.run(1)));
            while !replays.is_finished() {
                let copied = x.to_vec()?;
                assert!(copied.iter().all(|it| *it == copied[0]));
                assert_eq!(x.sum(None)?.item()? % 6000, 0);
            }
            replays.join().unwrap()
        })
    });
}

#[test]
fn a_bad_index_poisons_a_queued_scatter() {
    on_each_device(|device| {
        let mut indices = vec![1_i32; 1000];
        (indices[700], indices[900]) = (-4, 5);
        let (indices, values) = (device.array(&indices, [1000])?, device.full(1.0_f32, [1000])?);
        let message = "index -4 at position 700 is out of range for size 3";
        let mut target = device.zeros([3, 2])?;
        let column =
            target.view_mut().slice(s![.., 0])?.scatter_from_queued(&indices, &values, Op::Max);
        assert_eq!(fault(device, column).message(), message);
        assert!(matches!(target.to_vec(), Err(Error::Poisoned(_))));
        for table in [device.zeros::<u8>([3])?, device.zeros([3, 0])?] {
            assert_error(table.gather_queued(&indices).and_then(|it| it.to_vec()), &[message]);
        }
        let large = device.array(&[u64::MAX], [1])?;
        assert_error(
            large.bincount_queued(3).and_then(|it| it.to_vec()),
            &["index 18446744073709551615 at"],
        );
        assert_error(values.scatter_queued(&indices, 0, Op::Add), &["0 rows"]);
        Ok(())
    });
}
