//! Sharing memory with other CUDA code.
#![cfg(feature = "cuda")]

use crate::support::*;
use std::error::Error;
use test_kernels::broadcasts::double;
use warpwise::cust::memory::{CopyDestination, DeviceBuffer, DevicePointer, DeviceSlice};
use warpwise::prelude::*;

#[test]
#[cfg_attr(not(has_gpu), ignore = "needs a GPU")]
fn a_cust_buffer_is_read_and_written_in_place() -> Result<(), Box<dyn Error>> {
    let device = gpu().expect("this test needs a GPU");
    let mut buffer = DeviceBuffer::from_slice(&[1.0_f32, 2.0, 3.0, 4.0])?;
    double.update(&mut device.borrow_mut(&mut buffer, [2, 2])?.slice(s![.., 1])?, ())?;
    assert_eq!(buffer.as_host_vec()?, [1.0, 4.0, 3.0, 8.0]);
    assert_eq!(device.borrow(&buffer, [2, 2])?.sum(1)?.to_vec()?, [5.0, 11.0]);
    assert_error(device.borrow(&buffer, [5]), &["5 elements, not 4"]);
    Ok(())
}

#[test]
#[cfg_attr(not(has_gpu), ignore = "needs a GPU")]
fn raw_pointers_go_both_ways() -> Result<(), Box<dyn Error>> {
    let device = gpu().expect("this test needs a GPU");
    let mut x = device.arange(0_u32, 4, 1)?;
    let pointer = x.view_mut().slice(s![1..])?.device_ptr_mut()?;
    device.stream()?.synchronize()?;
    // SAFETY: three elements of `x` start there, and nothing else is using them.
    unsafe {
        DeviceSlice::from_raw_parts(DevicePointer::<u32>::from_raw(pointer), 3)
            .copy_from(&[7, 8, 9])?;
        assert_eq!(device.borrow_raw::<u32>(pointer, [3])?.sum(None)?.item()?, 24);
        assert_error(device.borrow_raw::<u32>(pointer + 1, [1]), &["no aligned `u32`"]);
        assert_error(device.borrow_raw::<u32>(64, [1]), &["0x40"]);
    }
    assert_eq!(x.to_vec()?, [0, 7, 8, 9]);
    Ok(())
}

#[test]
fn the_cpu_device_has_no_stream_and_a_missing_gpu_says_so() {
    assert_error(Device::cpu().stream(), &["needs a GPU"]);
    assert_error(Device::gpu(99), &["no GPU"]);
}

#[test]
#[cfg_attr(not(has_gpu), ignore = "needs a GPU")]
fn a_failure_in_borrowed_memory_comes_from_its_launch() -> Result<(), Box<dyn Error>> {
    let device = gpu().expect("this test needs a GPU");
    let mut buffer = DeviceBuffer::from_slice(&[6_i32, 8])?;
    let launched = warpwise::ops::div.update(&mut device.borrow_mut(&mut buffer, [2])?, (0,));
    assert_error(launched, &["`div`", "divide by zero"]);
    Ok(device.synchronize()?)
}
