//! Choosing a GPU, and sharing a thread with other users of CUDA.

use crate::stand_in::{CURRENT, Card, context_of, driver};
use crate::support::assert_error;
use crate::with_cards;
use test_kernels::broadcasts::double;
use warpwise::prelude::*;

const BUSY: Card = Card { context_code: 46, ..Card::H100 };
const FULL: Card = Card { context_code: 2, ..Card::H100 };
const NEARLY_FULL: Card = Card { memory: 1000, ..Card::H100 };
const OLD: Card = Card { sm: 61, ..Card::H100 };
const FRACTIONAL: Card = Card { has_pools: false, ..Card::H100 };
const STRANGE: Card = Card { context_code: 987, ..Card::H100 };

#[test]
fn auto_takes_the_first_usable_gpu() {
    with_cards(&[BUSY, FULL, NEARLY_FULL, OLD, Card::RTX_2070, Card::H100], || {
        let device = Device::auto()?;
        assert_eq!((Device::gpu_count(), &*device.to_string()), (6, "Stand-in (GPU 4, sm_75)"));
        assert!(device.fallback_reason().is_none());
        assert_error(Device::gpu(6), &["no GPU 6", "sees 6"]);
        Ok(())
    });
}

#[test]
fn auto_falls_back_with_the_reason_for_each_gpu() {
    with_cards(&[BUSY, FULL, NEARLY_FULL, OLD, FRACTIONAL, STRANGE], || {
        let device = Device::auto()?;
        let reasons = [
            "GPU 0, sm_90) is busy",
            "GPU 1, sm_90) is full",
            "GPU 2 cannot be opened: out of memory",
            "GPU 3, sm_61) is too old",
            "GPU 4, sm_90) has no memory pools",
            "GPU 5, sm_90) cannot be opened: CUDA error 987",
        ];
        assert_error::<()>(Err(device.fallback_reason().unwrap().clone()), &reasons);
        assert_eq!(device.full(2_u8, [3])?.sum(None)?.item()?, 6);

        driver().cards[0] = Card::H100;
        assert!(Device::auto()?.is_gpu());
        Ok(())
    });
}

#[test]
fn a_machine_without_gpus_says_so() {
    with_cards(&[], || {
        assert_eq!(Device::gpu_count(), 0);
        assert_error::<()>(Err(Device::auto()?.fallback_reason().unwrap().clone()), &["NO_DEVICE"]);
        Ok(())
    });
}

#[test]
fn any_call_may_fail_while_a_gpu_is_opened() {
    with_cards(&[Card::H100], || {
        let calls = [
            "cuDriverGetVersion",
            "cuDeviceGetName",
            "cuDeviceGetAttribute",
            "cuStreamCreate",
            "cuMemPoolCreate",
            "cuMemPoolSetAttribute",
            "cuMemHostAlloc",
            "cuMemAllocFromPoolAsync",
            "cuMemsetD8Async",
        ];
        for call in calls {
            driver().errors.insert(call, 987);
            assert_error(Device::gpu(0), &["CUDA error 987"]);
            assert_eq!(driver().held(0), 0, "{call}");
        }
        let driver = driver();
        // One creation of each failed.
        assert_eq!(driver.count("cuStreamCreate") - 1, driver.count("cuStreamDestroy_v2"));
        assert_eq!(driver.count("cuMemPoolCreate") - 1, driver.count("cuMemPoolDestroy"));
        Ok(())
    });
}

#[test]
fn another_librarys_context_stays_current() {
    with_cards(&[Card::H100], || {
        const THEIRS: usize = 77;
        CURRENT.set(THEIRS);
        let device = Device::gpu(0)?;
        assert_eq!(CURRENT.get(), THEIRS);
        let x = double.map(&device.array(&vec![1.0; 1 << 20], [1 << 20])?)?;
        x.sum(None)?.item()?;
        device.memory_held()?;
        assert_eq!(CURRENT.get(), THEIRS);
        drop((x, device));
        assert_eq!((CURRENT.get(), driver().held(0)), (THEIRS, 0));
        Ok(())
    });
}

#[test]
fn only_opening_and_stream_choose_among_our_contexts() {
    with_cards(&[Card::H100, Card::H100], || {
        let first = Device::gpu(0)?;
        assert_eq!(CURRENT.get(), context_of(0));
        let _second = Device::gpu(1)?;
        first.zeros::<u8>([4])?.to_vec()?;
        assert_eq!(CURRENT.get(), context_of(1));
        first.stream()?;
        assert_eq!(CURRENT.get(), context_of(0));
        Ok(())
    });
}
