//! Making, viewing, printing and freeing arrays.

use crate::support::*;
use test_kernels::broadcasts::double;
use warpwise::prelude::*;
use warpwise::{Error, f16};

#[test]
fn ranges_count_as_numpy_does() {
    on_each_device(|device| {
        assert_eq!(device.arange(3_u8, 250, 100)?.to_vec()?, [3, 103, 203]);
        assert_eq!(device.arange(100_i8, -100, -90)?.to_vec()?, [100, 10, -80]);
        assert_eq!(
            device.arange(u64::MAX - 2, u64::MAX, 1)?.to_vec()?,
            [u64::MAX - 2, u64::MAX - 1]
        );
        assert_eq!(device.arange(0.0, 1.0, 0.25)?.to_vec()?, [0.0, 0.25, 0.5, 0.75]);
        assert!(device.arange(5, 0, 1)?.is_empty() && device.arange(1.0, 0.0, 1.0)?.is_empty());
        assert_error(device.arange(0, 5, 0), &["from 0 to 5 by 0"]);
        assert_error(device.arange(0.0, f64::NAN, 1.0), &["NaN"]);
        assert_error(device.arange(0.0, 1e300, 1e-300), &["overflows"]);
        assert_eq!(device.linspace(0.1, 0.7, 7)?.slice(s![..;6])?.to_vec()?, [0.1, 0.7]);
        assert_eq!(device.linspace(2.0, 9.0, 1)?.to_vec()?, [2.0]);
        assert_eq!(device.linspace(f64::MIN, f64::MAX, 3)?.to_vec()?, [f64::MIN, 0.0, f64::MAX]);
        assert_eq!(device.linspace(-1e308, 1e308, 2)?.to_vec()?, [-1e308, 1e308]);
        assert_eq!(device.linspace(-1e308, 1e308, 101)?.max(None)?.item()?, 1e308);
        assert_error(device.linspace(0.0, f32::INFINITY, 3), &["from 0 to inf"]);
        assert_eq!(device.arange(0.0_f32, 1.0, 0.01)?.len(), 100);
        assert_eq!(device.arange(0.0_f32, -0.3, -0.1)?.to_vec()?, [0.0, -0.1, -0.2]);
        assert!(device.linspace(f16::ZERO, f16::ONE, 0)?.is_empty());
        Ok(())
    });
}

#[test]
fn views_share_memory_and_bad_ones_are_refused() {
    on_each_device(|device| {
        let x = device.arange(0, 24, 1)?.into_shape([2, 3, 4])?;
        assert_eq!(x.slice(s![-1, NewAxis, 1.., ..;-3])?.to_vec()?, [19, 16, 23, 20]);
        assert_eq!(x.permute([2, 0, 1])?.slice(s![1, 1])?.to_vec()?, [13, 17, 21]);
        assert_eq!(x.insert_axis(3)?.shape(), [2, 3, 4, 1]);
        assert_eq!(x.slice(s![0, 0, ..2])?.broadcast([2, 2])?.to_vec()?, [0, 1, 0, 1]);
        assert_eq!(x.slice(s![.., 3..])?.t().to_vec()?, []);
        assert_eq!(x.t().to_device(&Device::cpu())?.to_vec()?, x.t().to_vec()?);

        assert_error(x.slice(s![2]), &["`2` does not fit axis 0 of shape [2, 3, 4]"]);
        assert_error(x.slice(s![.., 1..9]), &["axis 1"]);
        assert_error(x.slice(s![.., .., .., 0]), &["no axis 3"]);
        assert_error(x.permute([0, 0, 1]), &["[0, 0, 1]", "[2, 3, 4]"]);
        assert_error(x.insert_axis(4), &["no axis 4"]);
        assert_error(x.reshape([5, 5]), &["[2, 3, 4]", "[5, 5]"]);
        assert_error(x.broadcast([3, 4]), &["does not broadcast to [3, 4]"]);
        assert_error(x.item(), &["24 elements"]);
        assert_error(device.array(&[1, 2, 3], [2, 2]), &["4 elements, not 3"]);
        Ok(())
    });
}

#[test]
fn printing_shows_the_shape_and_the_values() {
    on_each_device(|device| {
        assert_eq!(device.full(true, [])?.to_string(), "true, shape=[]");
        assert_eq!(device.zeros::<u8>([0, 3])?.to_string(), "[], shape=[0, 3]");
        assert_eq!(format!("{:.1}", device.linspace(0.0, 1.0, 2)?), "[0.0, 1.0], shape=[2]");
        let large = device.arange(0, 2000, 1)?.into_shape([2, 1000])?;
        let values = "[[0, 1, 2, ..., 997, 998, 999],\n [1000, 1001, 1002, ..., 1997, 1998, 1999]]";
        assert_eq!(format!("{large:?}"), format!("{values}, shape=[2, 1000], i32 on {device}"));
        Ok(())
    });
}

#[test]
fn too_much_memory_is_an_error_that_gives_both_sizes() {
    on_each_device(|device| {
        let kept = device.full(7_u8, [1000])?;
        assert_error(device.zeros::<f64>([usize::MAX / 4, 0, 2]), &["overflows"]);
        match device.zeros::<u8>([1 << 44]) {
            Err(Error::OutOfMemory { asked, free, .. }) => {
                assert!(asked == 1 << 44 && (1..asked).contains(&free))
            }
            other => panic!("{other:?}"),
        }
        assert_eq!(kept.sum(None)?.item()?, 7000);
        Ok(())
    });
}

#[test]
fn memory_stays_flat_over_many_rounds() {
    on_each_device(|device| {
        let x = device.full(1.0, [100])?;
        let rounds = |count| {
            for round in 0..count {
                double.map(x.slice(s![..1 + round % 100])?)?;
            }
            device.synchronize().and_then(|()| device.memory_held())
        };
        let before = rounds(1000)?;
        assert_eq!(rounds(100_000)?, before);
        Ok(())
    });
}
