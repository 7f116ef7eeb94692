//! Copies between arrays and the host, and between devices.

use crate::support::*;
use warpwise::prelude::*;
use warpwise::{Error, ops};

#[test]
fn slices_copy_to_and_from_any_view() {
    on_each_device(|device| {
        let mut x = device.zeros([3, 4])?;
        x.view_mut().slice(s![1])?.copy_from_slice(&[1, 2, 3, 4])?;
        x.view_mut().slice(s![..;-1, 0])?.copy_from_slice(&[7, 8, 9])?;
        let mut corner = [0; 4];
        x.slice(s![..2, ..2])?.copy_to_slice(&mut corner)?;
        assert_eq!(corner, [9, 0, 8, 2]);
        assert_error(x.copy_from_slice(&[0; 5]), &["has 12 elements, not 5"]);
        assert_error(x.copy_to_slice(&mut corner), &["has 12 elements, not 4"]);
        let mut flags = [true; 4];
        ops::gt.map((x.slice(s![1])?, 3))?.copy_to_slice(&mut flags)?;
        assert_eq!(flags, [true, false, false, true]);
        x.view_mut().slice(s![3..])?.copy_from_slice(&[])
    });
}

#[test]
fn only_a_whole_copy_clears_poison() {
    on_each_device(|device| {
        let (mut x, mut host) = (device.array(&[1, 2], [2])?, device.pinned(2)?);
        fault(device, ops::div.update(&mut x, (0,)));
        assert!(matches!(x.copy_to_slice(&mut [0; 2]), Err(Error::Poisoned(_))));
        assert!(matches!(x.copy_to_pinned(&mut host), Err(Error::Poisoned(_))));
        assert!(matches!(
            x.view_mut().slice(s![..1])?.copy_from_slice(&[3]),
            Err(Error::Poisoned(_))
        ));
        x.copy_from_slice(&[3, 4])?;
        assert_eq!(x.to_vec()?, [3, 4]);
        Ok(())
    });
}

#[test]
fn a_large_copy_keeps_every_byte() {
    on_each_device(|device| {
        let values = Vec::from_iter((0..(9 << 20) + 5_u32).map(|i| i.wrapping_mul(2_654_435_761)));
        let mut x = device.array(&values, [values.len()])?;
        ops::add.update(&mut x, (1,))?;
        x.view_mut().slice(s![3..])?.copy_from_slice(&values[3..])?;
        ops::sub.update(&mut x.view_mut().slice(s![..3])?, (1,))?;
        assert!(x.to_vec()? == values);
        Ok(())
    });
}

#[test]
fn a_pipeline_of_pinned_copies_keeps_its_order() {
    on_each_device(|device| {
        let len = if device.is_gpu() { 1 << 20 } else { 100 };
        let buffers = || {
            Ok::<_, Error>((device.pinned::<u32>(len)?, device.zeros([len])?, device.pinned(len)?))
        };
        let mut stages = [buffers()?, buffers()?];
        for round in 0..8 {
            let (input, x, output) = &mut stages[round as usize % 2];
            let earlier = if round < 2 { 0 } else { 3 * (round - 2) };
            assert!(output.as_slice()?.iter().all(|it| *it == earlier), "round {round}");
            input.as_mut_slice()?.fill(round);
            x.view_mut().slice(s![..;if round < 4 { 1 } else { -1 }])?.copy_from_pinned(input)?;
            ops::mul.update(x, (3,))?;
            x.copy_to_pinned(output)?;
        }
        let [(input, mut x, _), _] = stages;
        assert_error(x.copy_from_pinned(&device.pinned(3)?), &["not 3"]);
        assert_error(Device::cpu().zeros([len])?.copy_from_pinned(&input), &["another device's"]);
        assert_error(device.pinned::<u32>(usize::MAX), &["overflows"]);
        Ok(())
    });
}

#[test]
fn arrays_move_between_openings_of_a_device() {
    on_each_device(|device| {
        let other = if device.is_gpu() { Device::gpu(0)? } else { Device::cpu() };
        let x = (&numbers(device, [30, 7])? + 1)?;
        for view in [x.view(), x.t(), x.slice(s![5..9])?, x.slice(s![..0])?] {
            let moved = view.to_device(&other)?;
            assert_eq!((moved.device(), moved.to_ndarray()?), (&other, view.to_ndarray()?));
        }
        let failed = ops::div.map((&x, 0)).and_then(|bad| bad.to_device(&other));
        assert!(matches!(failed, Err(Error::Kernel(_))));
        Ok(())
    });
}
