//! Recordings as graphs.

use crate::on_an_h100;
use crate::stand_in::driver;
use crate::support::assert_error;
use test_kernels::broadcasts::double;
use test_kernels::faults::look_up;
use warpwise::Error;
use warpwise::cust::memory::DeviceBuffer;
use warpwise::prelude::*;

#[test]
fn a_replay_is_one_graph_launch() {
    on_an_h100(|device| {
        let mut x = device.zeros([4])?;
        let mut step = device.record(|| {
            double.update(&mut x, ())?;
            double.map_into(&mut x, &device.zeros([4])?)
        })?;
        step.run(5)?;
        let calls =
            ["cuGraphAddKernelNode", "cuGraphAddMemsetNode", "cuGraphLaunch", "cuLaunchKernel"];
        assert_eq!(calls.map(|call| driver().count(call)), [2, 1, 5, 0]);
        drop(step);
        assert_eq!(
            ["cuGraphDestroy", "cuGraphExecDestroy"].map(|call| driver().count(call)),
            [1, 1]
        );
        Ok(())
    });
}

#[test]
fn a_failed_replay_is_reported_once_even_after_its_recording_is_dropped() {
    on_an_h100(|device| {
        let (indices, table) = (device.zeros([4])?, device.zeros([4])?);
        let (mut x, mut y) = (device.zeros([4])?, device.zeros([4])?);
        let mut step = device.record(|| {
            double.update(&mut y, ())?;
            look_up.map_into(&mut x, (&indices, &table))
        })?;
        step.run(3)?;
        step.run(1)?;
        let derived = double.map(&y)?;
        drop(step);
        let Err(Error::Kernel(fault)) = derived.to_vec() else { panic!() };
        assert_eq!((fault.kernel(), fault.line()), ("look_up", 7));
        assert!([x, y].iter().all(|it| matches!(it.to_vec(), Err(Error::Poisoned(_)))));
        table.to_vec()?;
        device.synchronize()
    });
}

#[test]
fn a_refused_graph_leaves_the_device_usable() {
    on_an_h100(|device| {
        let mut x = device.zeros([4])?;
        driver().errors.insert("cuGraphInstantiate_v2", 2);
        assert_error(
            device.record(|| double.update(&mut x, ())),
            &["cuGraphInstantiate", "out of memory"],
        );
        let mut step = device.record(|| double.update(&mut x, ()))?;
        driver().errors.insert("cuGraphLaunch", 987);
        assert_error(step.run(2), &["cuGraphLaunch"]);
        step.run(2)?;

        // SAFETY: no kernel runs here, so nothing reads it.
        let buffer = unsafe { DeviceBuffer::<f32>::uninitialized(4) }.unwrap();
        let borrowed = device.borrow(&buffer, [4])?;
        assert_error(
            device.record(|| double.map_into(&mut x, &borrowed)),
            &["`double`", "borrowed"],
        );
        x.to_vec().map(drop)
    });
}
