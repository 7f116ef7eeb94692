//! The journal: which call reports a failure, and which arrays it poisons.

use crate::on_an_h100;
use crate::stand_in::{GARBAGE, PAUSE, driver};
use crate::support::assert_error;
use test_kernels::broadcasts::double;
use test_kernels::faults::look_up;
use test_kernels::safety::is_positive_at;
use warpwise::cust::memory::DeviceBuffer;
use warpwise::prelude::*;
use warpwise::{Error, Result, ops};

/// The output of a launch that is queued, and will fail.
fn failed_output(device: &Device) -> Result<Array<f32>> {
    look_up.map((&device.zeros([4])?, &device.zeros([4])?))
}

#[test]
fn a_failure_poisons_what_depends_on_it_and_is_reported_once() {
    on_an_h100(|device| {
        let good = device.zeros([4])?;
        let mut bad = failed_output(device)?;
        let derived = double.map(&bad)?;
        let unrelated = double.map(&good)?;
        let Err(Error::Kernel(fault)) = derived.to_vec() else { panic!() };
        assert_eq!((fault.kernel(), fault.line(), fault.message()), ("look_up", 7, "oops"));
        assert_eq!(fault.elements(), [[0]]);
        assert!(matches!(derived.to_vec(), Err(Error::Poisoned(_))));
        assert!(matches!(double.map(&bad), Err(Error::Poisoned(_))));
        unrelated.to_vec()?;
        bad.fill(0.0)?;
        bad.to_vec()?;
        device.synchronize()
    });
}

#[test]
fn an_overwrite_that_is_queued_behind_a_failure_clears_the_poison() {
    on_an_h100(|device| {
        let mut bad = failed_output(device)?;
        bad.fill(0.0)?;
        assert_error(device.synchronize(), &["`look_up`"]);
        bad.to_vec().map(drop)
    });
}

#[test]
fn failures_outlast_a_full_journal() {
    on_an_h100(|device| {
        let good = device.zeros([4])?;
        let _bad = failed_output(device)?;
        (0..3000).try_for_each(|_| double.map(&good).map(drop))?;
        assert_eq!(
            driver().count("cuStreamSynchronize"),
            3,
            "two for a full journal, one to read it"
        );
        assert!(matches!(good.to_vec(), Err(Error::Kernel(_))));
        good.to_vec()?;

        let chain = (0..3000).try_fold(failed_output(device)?, |x, _| double.map(&x));
        assert!(matches!(chain, Err(Error::Kernel(_))));
        device.synchronize()
    });
}

#[test]
fn a_failure_is_left_for_the_thread_that_launched_it() {
    on_an_h100(|device| {
        let good = device.zeros::<f32>([4])?;
        let _bad = failed_output(device)?;
        std::thread::scope(|scope| scope.spawn(|| good.to_vec()).join().unwrap())?;
        assert_error(good.to_vec(), &["`look_up`"]);
        Ok(())
    });
}

#[test]
fn other_threads_launch_while_one_waits_to_read() {
    on_an_h100(|device| {
        let good = device.zeros::<f32>([4])?;
        driver().pause_in = Some("cuStreamSynchronize");
        let (sender, receiver) = std::sync::mpsc::channel();
        let launched = std::thread::scope(|scope| {
            let reader = scope.spawn(|| good.to_vec());
            PAUSE.wait();
            scope.spawn(|| sender.send(failed_output(device)));
            // The limit only turns a deadlock into a failure.
            let launched = receiver.recv_timeout(std::time::Duration::from_secs(60));
            PAUSE.wait();
            assert_eq!(reader.join().unwrap().unwrap(), [0.0; 4]);
            launched.expect("the launch waited for the read")
        });
        assert_error(launched?.to_vec(), &["`look_up`"]);
        Ok(())
    });
}

#[test]
fn printing_reports_no_failure() {
    on_an_h100(|device| {
        let good = device.array(&[1, 2, 3, 4], [2, 2])?;
        let bad = failed_output(device)?;
        assert_eq!(good.to_string(), "[[1, 2],\n [3, 4]], shape=[2, 2]");
        assert!(!format!("{:?}", good.t()).contains("look_up"));
        assert!(bad.slice(s![..;2])?.to_string().contains("look_up"));
        assert!(matches!(device.synchronize(), Err(Error::Kernel(_))));
        Ok(())
    });
}

#[test]
fn a_refused_launch_poisons_nothing_and_loses_no_failure() {
    on_an_h100(|device| {
        let mut x = device.zeros([4])?;
        let indices = device.zeros::<u32>([4])?;
        let _bad = failed_output(device)?;
        driver().errors.insert("cuLaunchKernel", 987);
        assert_error(double.update(&mut x, ()), &["cuLaunchKernel", "987"]);
        driver().errors.insert("cuLaunchKernel", 987);
        assert_error(x.gather(&indices), &["cuLaunchKernel"]);
        driver().errors.insert("cuStreamSynchronize", 987);
        assert_error(x.to_vec(), &["cuStreamSynchronize"]);
        assert_error(device.synchronize(), &["`look_up`"]);
        assert_eq!(x.to_vec()?, [0.0; 4]);
        Ok(())
    });
}

#[test]
fn a_call_on_borrowed_memory_leaves_nothing_queued() {
    on_an_h100(|device| {
        // SAFETY: no kernel runs here, so nothing reads it.
        let mut buffer = unsafe { DeviceBuffer::<f32>::uninitialized(4) }.unwrap();
        let (indices, table) = (device.zeros([4])?, device.zeros([4])?);
        let view = device.borrow(&buffer, [4])?;
        let _doubled = double.map(&view)?;
        assert!(!driver().has_queued_launch());

        let mut view = device.borrow_mut(&mut buffer, [4])?;
        assert!(matches!(look_up.map_into(&mut view, (&indices, &table)), Err(Error::Kernel(_))));
        assert!(matches!(
            double.map_into(&mut view, &failed_output(device)?),
            Err(Error::Kernel(_))
        ));

        // A failure elsewhere is not this call's to report.
        let _bad = failed_output(device)?;
        view.fill(0.0)?;
        assert!(!driver().has_queued_launch());
        assert!(device.synchronize().is_err());
        Ok(())
    });
}

#[test]
fn a_failed_launch_leaves_only_valid_booleans() {
    on_an_h100(|device| {
        let bytes = |mask: &Array<bool>| {
            _ = device.synchronize();
            // SAFETY: the stand-in's device memory is host memory, and the array has four bytes.
            unsafe {
                *std::ptr::with_exposed_provenance::<[u8; 4]>(mask.device_ptr().unwrap() as usize)
            }
        };
        let (indices, table) = (device.zeros([4])?, device.zeros([4])?);
        let failed = is_positive_at.map((&indices, &table))?;
        let infallible = ops::gt.map((&table, 0.0))?;
        assert_eq!(bytes(&failed), [0; 4]);
        // A kernel that cannot fail writes every element, so it does not pay for the zeros.
        assert_eq!(bytes(&infallible), [GARBAGE; 4]);
        Ok(())
    });
}
