//! `filter` and `nonzero`.

use crate::support::*;
use test_kernels::Point;
use warpwise::prelude::*;
use warpwise::{Element, Error, Result};

fn check<T: Element + PartialEq>(x: View<T>, mask: View<bool>) -> Result<()> {
    let (values, flags) = (x.to_vec()?, mask.to_vec()?);
    let positions = Vec::from_iter((0..flags.len()).filter(|i| flags[*i]));
    assert_eq!(mask.nonzero()?.to_vec()?, positions);
    let (kept, row) = (x.filter(&mask)?, &x.shape()[mask.rank()..]);
    let width: usize = row.iter().product();
    assert_eq!(kept.shape(), [&[positions.len()], row].concat());
    assert!(kept.to_vec()?.iter().eq(positions.iter().flat_map(|i| &values[i * width..][..width])));
    Ok(())
}

/// About `sixteenths` of the flags are set.
fn flags(device: &Device, len: usize, sixteenths: u64) -> Result<Array<bool>> {
    device.array(&Vec::from_iter(words(len).iter().map(|word| word >> 60 < sixteenths)), [len])
}

#[test]
fn it_agrees_with_a_loop_around_each_chunk() {
    under_each_schedule(|device| {
        for len in sizes_around([1, 32, 1024, 8192]) {
            let x = device.arange(0, len as i32, 1)?;
            [0, 7, 16]
                .into_iter()
                .try_for_each(|part| check(x.view(), flags(device, len, part)?.view()))?;
        }
        Ok(())
    });
}

#[test]
fn it_takes_any_element_any_view_and_rows() {
    on_each_device(|device| {
        let (x, mask) = (numbers(device, [1500, 6])?, flags(device, 9000, 5)?);
        let (bytes, of_rows) = (x.cast::<u8>()?, mask.slice(s![3..1503])?);
        check(x.t(), mask.reshape([1500, 6])?.t())?;
        check(x.slice(s![..;-1, 2])?, mask.slice(s![..;6])?)?;
        check(x.view(), of_rows.clone())?;
        check(x.slice(s![.., ..0])?, of_rows.clone())?;
        check(x.slice(s![.., ..2])?, of_rows.clone())?;
        check(bytes.slice(s![.., 1])?, of_rows.clone())?;
        // Rows of one word, which are aligned to it and which are not.
        for first in [0, 1] {
            check(
                bytes.reshape([9000])?.slice(s![first..first + 3000])?.reshape([1500, 2])?,
                of_rows.clone(),
            )?;
        }
        check(x.cast::<f32>()?.reshape([3000, 3])?.structs::<Point>()?, mask.slice(s![..3000])?)?;
        check(mask.view(), mask.view())?;
        check(x.view(), device.full(true, [])?.view())?;
        assert_eq!(device.array(&[0.0, -0.0, f32::NAN, 2.0], [2, 2])?.nonzero()?.to_vec()?, [2, 3]);
        assert_eq!(device.array(&[2_u8, 0, 128], [3])?.nonzero()?.to_vec()?, [0, 2]);
        assert_error(x.filter(&mask), &["mask of shape [9000]", "[1500, 6]"]);
        assert_error(device.record(|| mask.nonzero().map(drop)), &["`nonzero` cannot be recorded"]);
        Ok(())
    });
}

#[test]
#[cfg_attr(not(has_gpu), ignore = "needs a GPU")]
fn a_filter_goes_beyond_32_bits() -> Result<()> {
    let Some(device) = gpu() else { return Ok(()) };
    let len = (1 << 32) + 12_345;
    let test = || {
        let (mut mask, mut x) = (device.full(true, [len])?, device.zeros::<u8>([len])?);
        mask.view_mut().slice(s![5])?.fill(false)?;
        x.view_mut().slice(s![-3..])?.assign(&device.array(&[1, 2, 3], [3])?)?;
        let kept = x.filter(&mask)?;
        assert_eq!((kept.len(), kept.slice(s![-4..])?.to_vec()?), (len - 1, vec![0, 1, 2, 3]));
        drop((kept, mask));
        assert_eq!(x.nonzero()?.to_vec()?, [len - 3, len - 2, len - 1]);
        Ok(())
    };
    match test() {
        Err(error @ Error::OutOfMemory { .. }) => {
            note_skipped(&format!("a long filter: {error}"));
            Ok(())
        }
        result => result,
    }
}
