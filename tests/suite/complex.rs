//! Complex numbers, vectors, and views with another type of element.

use crate::support::*;
use test_kernels::fused::{add_vectors, times_conjugate};
use test_kernels::{Best, Point};
use warpwise::gpu::reduce::Sum;
use warpwise::prelude::*;
use warpwise::scatter::Op;
use warpwise::{Complex, ops};

fn lattice(len: i32) -> Vec<Complex<f32>> {
    (0..len).map(|i| Complex::new((i % 7 - 3) as f32, (i % 5 + 1) as f32)).collect()
}

#[test]
fn complex_arithmetic_agrees_with_num_complex() {
    with_each_plan(|device| {
        let (values, k) = (lattice(301), Complex::new(2.0, -1.0));
        let all = device.array(&values, [301])?;
        // The second view is not aligned for vector loads.
        for (z, values) in [(all.view(), &values[..]), (all.slice(s![1..])?, &values[1..])] {
            let each = |f: &dyn Fn(Complex<f32>) -> Complex<f32>| {
                Vec::from_iter(values.iter().copied().map(f))
            };
            assert_eq!((&z + &z)?.to_vec()?, each(&|z| z + z));
            assert_eq!((k - &z)?.to_vec()?, each(&|z| k - z));
            assert_eq!((&z * k)?.to_vec()?, each(&|z| z * k));
            assert_eq!((-&z.conj()?)?.to_vec()?, each(&|z| -z.conj()));
            assert!((&(&(&z * k)? / &z)? - k)?.abs()?.max(None)?.item()? < 1e-6);
            assert_eq!(z.sum(None)?.item()?, values.iter().sum());
            let squares = times_conjugate.reduce(Sum, None, (&z, &z))?.item()?;
            assert_eq!(squares, values.iter().map(|z| z.conj() * z).sum());
        }
        let table = all.reshape([7, 43])?;
        assert_eq!(table.t().sum(0)?.to_vec()?[1], values[43..86].iter().sum());
        assert_eq!(table.t().sum(None)?.item()?, values.iter().sum());
        assert_error(table.sum(2), &["[7, 43] has no axis 2"]);

        let mut huge = device.full(Complex::new(3e300, 4e300), [40])?;
        assert!((huge.abs()?.max(None)?.item()? / 5e300 - 1.0_f64).abs() < 1e-15);
        assert_eq!((&huge / &huge)?.to_vec()?, [Complex::new(1.0, 0.0); 40]);
        ops::div.update(&mut huge, (Complex::new(0.0, 0.0),))?;
        assert_eq!(huge.to_vec()?[0], Complex::new(f64::INFINITY, f64::INFINITY));
        Ok(())
    });
}

#[test]
fn complex_values_scatter() {
    on_each_device(|device| {
        let values = lattice(90);
        let (z, cells) = (device.array(&values, [90])?, (&device.arange(0, 90, 1)? % 4)?);
        let wanted =
            [0, 1, 2, 3].map(|cell| values.iter().skip(cell).step_by(4).sum::<Complex<f32>>());
        assert_eq!(z.scatter(&cells, 4, Op::Add)?.to_vec()?, wanted);
        let mut spaced = device.zeros([8])?;
        spaced.view_mut().slice(s![1..;2])?.scatter_from(&cells, &z, Op::ReproducibleAdd)?;
        assert_eq!(spaced.slice(s![1..;2])?.to_vec()?, wanted);
        assert_error(z.scatter(&cells, 4, Op::Max), &["no order"]);
        Ok(())
    });
}

#[test]
fn vectors_add_atomically_by_component() {
    on_each_device(|device| {
        let (mut doubles, mut singles) = (device.zeros([1])?, device.zeros([2])?);
        let (mut threes, mut complex) = (device.zeros([2])?, device.zeros([2])?);
        add_vectors.launch(
            Grid::blocks(10, 64),
            (&mut doubles, &mut singles, &mut threes, &mut complex),
        )?;
        assert_eq!(doubles.item()?, [640.0, -1280.0]);
        assert_eq!(singles.to_vec()?, [[320.0, 640.0, 960.0, 1280.0]; 2]);
        assert_eq!(threes.to_vec()?, [[-320.0, 0.0, -160.0]; 2]);
        assert_eq!(complex.to_vec()?, [Complex::new(160.0, -320.0); 2]);
        Ok(())
    });
}

#[test]
fn structs_are_viewed_as_rows_and_by_field() {
    on_each_device(|device| {
        let mut table = device.arange(0.0_f32, 12.0, 1.0)?.into_shape([4, 3])?;
        let points = table.slice(s![..;-2])?.structs::<Point>()?;
        assert_eq!(points.to_vec()?, [Point(9.0, 10.0, 11.0), Point(3.0, 4.0, 5.0)]);
        assert_eq!(points.field(|point| &point.2)?.to_vec()?, [11.0, 5.0]);
        assert_eq!(points.components::<f32>()?.sum(0)?.to_vec()?, [12.0, 14.0, 16.0]);
        table.view_mut().structs::<Point>()?.field(|point| &point.1)?.fill(0.0)?;
        assert_eq!(table.sum(0)?.to_vec()?, [18.0, 0.0, 26.0]);
        let best = device.full(Best { value: 0.5, index: 7 }, [2])?;
        assert_eq!(best.field(|best| &best.index)?.sum(None)?.item()?, 14);

        assert_error(table.structs::<[f32; 2]>(), &["[4, 3]", "last axis"]);
        assert_error(table.slice(s![.., ..2])?.structs::<[f32; 2]>(), &["`to_array`"]);
        assert_error(table.slice(s![..3])?.t().structs::<Point>(), &["`to_array`"]);
        assert_error(table.reshape([12])?.slice(s![1..4])?.structs::<Point>(), &["`to_array`"]);
        assert_error(table.structs::<Point>()?.components::<f64>(), &["not a whole number"]);
        assert_error(best.field(|_| &1.0_f32), &["must lie inside"]);
        Ok(())
    });
}

#[test]
fn a_plain_value_may_stand_on_the_left() {
    on_each_device(|device| {
        let x = device.array(&[1_i32, 2, 5], [3])?;
        assert_eq!((10_i32 - &x)?.to_vec()?, [9, 8, 5]);
        assert_eq!((7_i32 % &x.view())?.to_vec()?, [0, 1, 2]);
        assert_eq!((1.0 / &x.cast::<f32>()?)?.to_vec()?, [1.0, 0.5, 0.2]);
        Ok(())
    });
}
