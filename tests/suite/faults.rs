//! A failed launch is reported, spoils only what depends on it, and leaves the device usable.

use crate::support::*;
use test_kernels::broadcasts::double;
use test_kernels::faults::*;
use warpwise::prelude::*;
use warpwise::{Error, Result};

const SOURCE: &str = include_str!("../kernels/src/faults.rs");

#[test]
fn a_panic_leaves_nobody_waiting() {
    on_each_device(|device| {
        for meeting in 0..4 {
            let launched =
                panic_before.launch(Grid::blocks(3, 64), (meeting, &mut device.zeros([1])?));
            let found = fault(device, launched);
            assert_eq!((found.kernel(), found.message()), ("panic_before", "thread five gives up"));
            assert_eq!((found.block(), found.thread()), (1, 5));
            assert_eq!(found.line(), marked_line(SOURCE, "<- panic_before"));
            assert!(found.file().ends_with("kernels/src/faults.rs"), "{found}");
        }
        let found = fault(device, leader_panics.launch_on(device, Grid::blocks(3, 64), ()));
        assert_eq!(found.message(), "the leader gives up");

        let mut passed = device.zeros([1])?;
        fault(device, passes_no_sync.launch(Grid::blocks(3, 64), &mut passed));
        passed.clear_poison()?;
        assert_eq!(passed.item()?, 0);
        Ok(())
    });
}

#[test]
fn messages_keep_their_numbers() {
    on_each_device(|device| {
        let message = |which| {
            let launched =
                messages.launch_on(device, Grid::blocks(1, 1), (which, 7, -1234, 0.1, 2.5));
            fault(device, launched).message().to_string()
        };
        assert_eq!(message(0), "7 at -1234: 0.1 and 2.5, 7 again");
        assert_eq!(message(1), "a value");
        assert_eq!(message(2), "called `Option::unwrap()` on a `None` value");
        Ok(())
    });
}

/// A launch that fails in every thread, into `out`.
fn spoil(out: &mut Array<f32>) -> Result<()> {
    let table = out.device().zeros([4])?;
    look_up.map_into(out, (9, &table))
}

#[test]
fn a_failed_output_is_never_handed_out() {
    on_each_device(|device| {
        let (good, mut bad) = (device.full(1.0, [100_000])?, device.zeros([100_000])?);
        let derived = spoil(&mut bad).and_then(|()| double.map(&bad));
        let unrelated = double.map(&good)?;
        let first = derived.and_then(|it| it.sum(None)?.item());
        assert!(
            matches!(&first, Err(Error::Kernel(it)) if it.line() == marked_line(SOURCE, "<- look_up"))
        );

        // Reported once as a failure, and from then on as poison.
        device.synchronize()?;
        assert!(matches!(bad.to_vec(), Err(Error::Poisoned(_))));
        assert_error(
            double.map(bad.slice(s![..3])?),
            &["failed launch", "clear_poison", "the index is 9"],
        );
        assert!(bad.to_string().contains("failed launch"));
        assert_eq!(unrelated.sum(None)?.item()?, 200_000.0);

        assert!(bad.view_mut().slice(s![1..])?.fill(1.0).is_err());
        bad.fill(3.0)?;
        assert_eq!(bad.max(None)?.item()?, 3.0);
        Ok(())
    });
}

#[test]
fn a_failure_is_reported_once_even_after_many_launches() {
    on_each_device(|device| {
        let (x, mut bad) = (device.full(1.0, [4])?, device.zeros([4])?);
        let launched = spoil(&mut bad);
        (0..3000).try_for_each(|_| double.map(&x).map(drop))?;
        // The CPU device reports it at the launch, and a GPU at the next read.
        assert_eq!(launched.is_ok(), device.is_gpu());
        assert_error(launched.and_then(|()| x.to_vec()), &["`look_up`"]);
        assert_eq!(x.to_vec()?, [1.0; 4]);
        assert!(matches!(bad.to_vec(), Err(Error::Poisoned(_))));
        Ok(())
    });
}

#[test]
#[cfg_attr(not(has_gpu), ignore = "needs a GPU")]
fn poison_follows_a_chain_longer_than_the_queue() -> Result<()> {
    let mut x = gpu().expect("this test needs a GPU").zeros([4])?;
    spoil(&mut x)?;
    let chain = (0..3000).try_fold(x, |x, _| double.map(&x));
    assert_error(chain.and_then(|last| last.to_vec()), &["`look_up`"]);
    Ok(())
}

#[test]
fn threads_that_share_a_device_get_their_own_results_and_failures() {
    on_each_device(|device| {
        let work = |id: usize| -> Result<()> {
            for round in 0..100 {
                let mut x = device.full((id * round) as f32, [50 + id])?;
                if id == 3 && round % 10 == 0 {
                    assert_error(spoil(&mut x).and_then(|()| x.to_vec()), &["`look_up`"]);
                } else {
                    assert_eq!(
                        double.map(&x)?.sum(None)?.item()?,
                        (2 * id * round * (50 + id)) as f32
                    );
                }
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..8).map(|id| scope.spawn(move || work(id))).collect();
            threads.into_iter().try_for_each(|thread| thread.join().unwrap())
        })
    });
}

#[test]
fn a_broadcast_is_refused_shared_memory() {
    on_each_device(|device| {
        let launched = wants_shared.for_each((&device.full(999_999, [4])?, 1_000_000));
        assert_error(launched, &["`wants_shared`", "no shared memory"]);
        Ok(())
    });
}

#[test]
fn a_broadcast_names_the_element_that_failed() {
    on_each_device(|device| {
        let table = device.zeros([4])?;
        for is_large in [false, true] {
            if is_large {
                plan_as_if_large(device);
            }
            for at in [[0, 0], [7, 50], [36, 66]] {
                let mut indices = device.zeros([37, 67])?;
                indices.view_mut().slice(s![at[0], at[1]])?.fill(9)?;
                let (mut rows, mut columns) = (device.zeros([37, 67])?, device.zeros([67, 37])?);
                let backwards = columns.view_mut().t().slice(s![..;-1, ..])?;
                for out in [rows.view_mut(), backwards] {
                    let found = fault(device, look_up.map_into(out, (&indices, &table)));
                    if is_large && device.is_gpu() {
                        assert!(
                            found.elements().len() <= 4 && found.elements().contains(&at.into())
                        );
                    } else {
                        assert!(
                            found.to_string().contains(&format!("(element {at:?})")),
                            "{found}"
                        );
                    }
                }
                // Whichever launch of the plan failed, the later ones leave the poison.
                assert!(matches!(rows.to_vec(), Err(Error::Poisoned(_))));
            }
        }
        let image = device.zeros::<i32>([1, 16, 40])?;
        let found = fault(device, test_kernels::shaped::read_at.map_in([1, 17, 40], &image));
        assert!(found.elements().iter().any(|element| element[1] == 16), "{found}");
        Ok(())
    });
}

#[test]
fn a_broadcast_of_several_launches_fails_once() {
    on_each_device(|device| {
        plan_as_if_large(device);
        fault(device, always_fails.for_each(&device.zeros([1001])?));
        device.synchronize()
    });
}
