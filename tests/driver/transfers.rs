//! Copies on side streams. The stand-in runs each as late as it may, so a missing wait shows.

use crate::stand_in::{Card, driver};
use crate::support::assert_error;
use crate::{on_an_h100, with_cards};
use test_kernels::broadcasts::double;
use test_kernels::faults::look_up;
use warpwise::prelude::*;
use warpwise::{Error, Pinned, Result};

fn pinned(device: &Device, value: f32) -> Result<Pinned<f32>> {
    let mut host = device.pinned(4)?;
    host.as_mut_slice()?.fill(value);
    Ok(host)
}

#[test]
fn large_copies_are_staged_within_the_budget() {
    on_an_h100(|device| {
        let values = Vec::from_iter(0..(10 << 20) + 3_u32);
        let mut x = device.zeros([values.len()])?;
        x.copy_from_slice(&values)?;
        assert!(x.to_vec()? == values);
        assert!((4 << 20..=(32 << 20) + 8).contains(&driver().pinned));
        assert_eq!(driver().count("cuMemcpyDtoHAsync_v2"), 11);

        driver().errors.insert("cuMemcpyDtoHAsync_v2", 987);
        assert_error(x.to_vec(), &["cuMemcpyDtoHAsync"]);
        assert!(x.to_vec()? == values);
        Ok(())
    });
}

#[test]
fn a_large_copy_works_where_nothing_can_be_pinned() {
    on_an_h100(|device| {
        driver().errors.insert("cuMemHostAlloc", 2);
        let x = device.array(&vec![7_u8; 20 << 20], [20 << 20])?;
        assert_eq!(x.slice(s![-1])?.item()?, 7);
        assert_eq!(driver().pinned, 12, "only the device's three flags are pinned");
        driver().errors.insert("cuMemHostAlloc", 2);
        assert_error(device.pinned::<u8>(100), &["no room to pin 100 bytes"]);
        Ok(())
    });
}

#[test]
fn a_pinned_copy_overlaps_with_unrelated_launches() {
    on_an_h100(|device| {
        let (host, mut x, mut other) =
            (pinned(device, 1.0)?, device.zeros([4])?, device.zeros([4])?);
        x.copy_from_pinned(&host)?;
        double.update(&mut other, ())?;
        other.to_vec()?;
        assert!(!driver().is_idle(), "nothing has needed the copy");
        double.map(&x)?;
        other.to_vec()?;
        assert!(driver().is_idle());

        // Nor does the host wait for later launches to get at a download.
        let mut back = pinned(device, 0.0)?;
        x.copy_to_pinned(&mut back)?;
        double.map(&x)?;
        assert_eq!(back.as_slice()?, [1.0; 4]);
        assert!(driver().has_queued_launch());
        Ok(())
    });
}

#[test]
fn whatever_conflicts_with_a_pinned_copy_comes_after_it() {
    on_an_h100(|device| {
        let (mut host, mut x) = (pinned(device, 1.0)?, device.zeros([4])?);
        x.copy_from_pinned(&host)?;
        host.as_mut_slice()?.fill(2.0);
        assert_eq!(x.to_vec()?, [1.0; 4]);

        x.copy_from_pinned(&host)?;
        x.copy_to_pinned(&mut host)?;
        x.copy_from_slice(&[3.0; 4])?;
        assert_eq!((x.to_vec()?, host.as_slice()?), (vec![3.0; 4], &[2.0; 4][..]));

        // The next array of this size gets the freed memory.
        x.copy_from_pinned(&host)?;
        drop(x);
        let reused = device.zeros::<f32>([4])?;
        reused.to_vec()?;
        device.synchronize()?;
        assert_eq!(reused.to_vec()?, [0.0; 4]);

        reused.copy_to_pinned(&mut host)?;
        drop(host);
        assert!(driver().is_idle());
        Ok(())
    });
}

#[test]
fn poison_passes_through_pinned_memory() {
    on_an_h100(|device| {
        let mut bad = look_up.map((&device.zeros([4])?, &device.zeros([4])?))?;
        let (mut host, mut copy) = (pinned(device, 0.0)?, device.zeros([4])?);
        bad.copy_to_pinned(&mut host)?;
        copy.copy_from_pinned(&host)?;
        bad.copy_from_slice(&[5.0; 4])?;
        assert!(matches!(host.as_slice(), Err(Error::Kernel(_))));
        assert!(matches!(copy.to_vec(), Err(Error::Poisoned(_))));
        host.clear_poison()?;
        host.as_mut_slice()?.fill(0.0);
        bad.copy_to_pinned(&mut host)?;
        assert_eq!(host.as_slice()?, [5.0; 4]);

        // A copy that the driver refuses clears nothing.
        driver().errors.insert("cuMemcpyHtoDAsync_v2", 987);
        assert_error(copy.copy_from_pinned(&host), &["987"]);
        driver().errors.insert("cuMemcpyHtoDAsync_v2", 987);
        assert_error(copy.copy_from_slice(&[1.0; 4]), &["987"]);
        assert!(matches!(copy.to_vec(), Err(Error::Poisoned(_))));
        Ok(())
    });
}

#[test]
fn a_copy_between_two_cards_skips_the_host() {
    with_cards(&[Card::H100; 2], || {
        let (first, second) = (Device::gpu(0)?, Device::gpu(1)?);
        let (host, mut x) = (pinned(&first, 6.0)?, first.zeros([4])?);
        x.copy_from_pinned(&host)?;
        let moved = x.slice(s![1..])?.to_device(&second)?;
        let calls = ["cuMemPoolSetAccess", "cuMemcpyPeerAsync", "cuMemcpyDtoHAsync_v2"];
        assert_eq!(calls.map(|call| driver().count(call)), [1, 1, 0]);
        assert_eq!((moved.device(), moved.to_vec()?), (&second, vec![6.0; 3]));
        Ok(())
    });
}
