//! The pool, and copies.

use crate::on_an_h100;
use crate::stand_in::driver;
use crate::support::assert_error;
use warpwise::Error;

#[test]
fn small_allocations_are_reused_without_the_driver() {
    on_an_h100(|device| {
        let before = driver().count("cuMemAllocFromPoolAsync");
        (0..100).try_for_each(|_| device.zeros::<u8>([1000]).map(drop))?;
        assert_eq!(driver().count("cuMemAllocFromPoolAsync"), before + 1);
        (0..100).try_for_each(|len| device.zeros::<u32>([1000 + len]).map(drop))?;
        assert_eq!(driver().count("cuMemFreeAsync"), 101 - 32);
        Ok(())
    });
}

#[test]
fn freed_memory_is_given_back_before_running_out() {
    on_an_h100(|device| {
        for megabytes in [40, 41, 42] {
            device.zeros::<u8>([megabytes << 20])?;
        }
        let _kept = device.zeros::<u8>([40 << 20])?;
        for asked in [30 << 20, 1 << 40] {
            let Err(Error::OutOfMemory { asked: said, free, .. }) = device.zeros::<u8>([asked])
            else {
                panic!()
            };
            // The device keeps between 1 and 2 MiB for its records and its printed lines.
            assert!(said == asked && (22 << 20..23 << 20).contains(&free), "{free} bytes are free");
        }
        driver().errors.insert("cuMemAllocFromPoolAsync", 987);
        assert_error(device.zeros::<u8>([100]), &["allocation failed", "987"]);
        assert_eq!(device.zeros::<u8>([3])?.to_vec()?, [0; 3]);
        Ok(())
    });
}

#[test]
fn an_upload_does_not_read_the_callers_memory_later() {
    on_an_h100(|device| {
        for len in [16, 1 << 20] {
            let mut values = vec![7_u32; len];
            let array = device.array(&values, [len])?;
            assert_eq!(driver().is_idle(), len > 16, "only a large upload waits");
            values.fill(0);
            assert_eq!(array.to_vec()?, vec![7; len]);
        }
        let waits = driver().count("cuStreamSynchronize");
        (0..100).try_for_each(|_| device.array(&[0_u8; 100_000], [100_000]).map(drop))?;
        assert_eq!(driver().count("cuStreamSynchronize"), waits + 2, "the copies are bounded");
        Ok(())
    });
}
