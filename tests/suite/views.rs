//! Seeded property tests against `ndarray`, over random shapes, strides and offsets.

use crate::support::*;
use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use test_kernels::broadcasts::{mix, visit};
use warpwise::gpu::__private::Listed;
use warpwise::ndarray::{ArrayD, ArrayViewD, ArrayViewMutD, IxDyn, SliceInfoElem, Zip};
use warpwise::prelude::*;
use warpwise::{Number, Result};

/// An array, and the way from it to a view of some shape.
pub struct Strided<T> {
    pub host: ArrayD<T>,
    pub device: Array<T>,
    slices: Vec<SliceInfoElem>,
    order: Vec<usize>,
}

impl<T: Number> Strided<T> {
    /// If `may_stretch`, the view may have a shape that only broadcasts to `shape`.
    pub fn new(
        device: &Device,
        shape: &[usize],
        may_stretch: bool,
        random: &mut fastrand::Rng,
    ) -> Result<Self> {
        let mut shape = shape.to_vec();
        if may_stretch && random.bool() {
            shape.drain(..random.usize(..=shape.len().min(1)));
            shape.iter_mut().for_each(|len| *len = if random.u8(..3) == 0 { 1 } else { *len });
        }
        let mut order: Vec<_> = (0..shape.len()).collect();
        if random.bool() {
            random.shuffle(&mut order);
        }
        let (mut whole, mut slices) = (vec![0; shape.len()], vec![(..).into(); shape.len()]);
        for (len, &axis) in shape.iter().zip(&order) {
            let plain = random.usize(..shape.len().max(2)) != 0;
            let step = if plain { 1 } else { [1, 1, -1, 2, -3][random.usize(..5)] };
            let (start, span) = (
                if plain { 0 } else { random.isize(0..4) },
                (len * isize::unsigned_abs(step)) as isize,
            );
            whole[axis] = (start + span) as usize + if plain { 0 } else { random.usize(..4) };
            slices[axis] = SliceInfoElem::Slice { start, end: Some(start + span), step };
        }
        let host = ArrayD::from_shape_simple_fn(whole, || random.u8(..100).cast());
        Ok(Self { device: device.from_ndarray(&host)?, host, slices, order })
    }

    pub fn on_host(&self) -> ArrayViewD<'_, T> {
        self.host.slice(self.slices.as_slice()).permuted_axes(self.order.clone())
    }

    pub fn on_device(&self) -> Result<View<'_, T>> {
        self.device.slice(&self.slices)?.permute(&self.order)
    }

    fn both_mut(&mut self) -> Result<(ArrayViewMutD<'_, T>, ViewMut<'_, T>)> {
        let host = self.host.slice_mut(self.slices.as_slice()).permuted_axes(self.order.clone());
        Ok((host, self.device.view_mut().slice(&self.slices)?.permute(&self.order)?))
    }
}

/// Runs `test` on each device with `cases` random shapes.
pub fn for_shapes(cases: u32, test: impl Fn(&Device, &[usize], &mut fastrand::Rng) -> Result<()>) {
    let len = prop_oneof![1 => 0..2_usize, 6 => 2..6_usize, 4 => (1..9_usize).prop_map(|n| 16 * n), 4 => 6..150_usize];
    let shapes = prop_oneof![
        1 => prop::collection::vec(300..40_000_usize, 1),
        6 => prop::collection::vec(len, 0..4).prop_filter("small", |it| it.iter().product::<usize>() < 20_000),
        1 => prop::collection::vec(1..3_usize, 7..12),
    ];
    on_each_device(|device| {
        plan_as_if_large(device);
        let run = |(shape, seed): (Vec<usize>, u64)| {
            Ok(test(device, &shape, &mut fastrand::Rng::with_seed(seed))?)
        };
        TestRunner::new(seeded(cases)).run(&(&shapes, any::<u64>().no_shrink()), run).unwrap();
        Ok(())
    });
}

fn agrees<T: Number + Listed<mix, 0>>(
    device: &Device,
    shape: &[usize],
    random: &mut fastrand::Rng,
) -> Result<()> {
    let mut strided = |stretch| Strided::<T>::new(device, shape, stretch, random);
    let (a, b, c, mut first) = (strided(true)?, strided(true)?, strided(false)?, strided(false)?);
    let mut second = Strided::<f32>::new(device, shape, false, random)?;
    let inputs = (a.on_device()?, b.on_device()?, c.on_device()?);

    let ((host_first, first_view), (host_second, second_view)) =
        (first.both_mut()?, second.both_mut()?);
    Broadcast::<(T,)>::map_into(mix, (first_view, second_view), inputs.clone())?;
    let (a, b) = (a.on_host(), b.on_host());
    let zip =
        Zip::from(host_first).and(host_second).and_broadcast(&a).and_broadcast(&b).and(c.on_host());
    zip.for_each(|first, second, a, b, c| (*first, *second) = mix::call(*a, *b, *c));
    // The whole arrays, to show that nothing outside the views changed.
    assert_eq!(
        (first.device.to_ndarray()?, second.device.to_ndarray()?),
        (first.host.clone(), second.host.clone())
    );

    let (new_first, new_second) = Broadcast::<(T,)>::map(mix, inputs)?;
    assert_eq!(new_first.to_ndarray()?, first.on_host());
    assert_eq!(new_second.to_ndarray()?, second.on_host());
    Ok(())
}

#[test]
fn broadcasts_agree_with_ndarray() {
    for_shapes(120, |device, shape, random| {
        agrees::<u8>(device, shape, random)?;
        agrees::<u16>(device, shape, random)?;
        agrees::<i32>(device, shape, random)?;
        agrees::<f64>(device, shape, random)
    });
}

#[test]
fn copies_and_updates_agree_with_ndarray() {
    for_shapes(150, |device, shape, random| {
        let (from, mut to) = (
            Strided::<u8>::new(device, shape, true, random)?,
            Strided::new(device, shape, false, random)?,
        );
        assert_eq!(from.on_device()?.to_ndarray()?, from.on_host());
        let (mut host, mut view) = to.both_mut()?;
        warpwise::ops::add.update(&mut view, from.on_device()?)?;
        host += &from.on_host();
        assert_eq!(to.device.to_ndarray()?, to.host);
        Ok(())
    });
}

#[test]
fn reshapes_keep_the_row_major_order_or_are_refused() {
    for_shapes(200, |device, shape, random| {
        let x = Strided::<i32>::new(device, shape, false, random)?;
        let mut target = shape.to_vec();
        let at = random.usize(..=shape.len());
        let splits = shape.get(at).is_none_or(|len| len % 2 == 0);
        match (splits, at + 1 < shape.len()) {
            (true, _) if at < shape.len() => _ = target.splice(at..=at, [2, shape[at] / 2]),
            (false, true) => _ = target.splice(at..at + 2, [shape[at] * shape[at + 1]]),
            _ => target.push(1),
        }
        match x.on_device()?.reshape(&target) {
            Ok(view) => {
                assert_eq!(view.to_ndarray()?, x.on_host().to_shape(IxDyn(&target)).unwrap())
            }
            refused => {
                assert!(!splits && !x.on_host().is_standard_layout());
                assert_error(refused, &["to_array"]);
            }
        }
        Ok(())
    });
}

#[test]
fn each_element_is_visited_once_and_knows_its_position() {
    for_shapes(150, |device, shape, random| {
        let shape: [usize; 3] = std::array::from_fn(|axis| shape.get(axis).copied().unwrap_or(2));
        let (x, len) = (Strided::<u8>::new(device, &shape, false, random)?, shape.iter().product());
        let mut visits = device.zeros([len])?;
        let got = visit.map((x.on_device()?, &mut visits, shape))?.to_vec()?;
        assert!(
            got.into_iter().eq(x
                .on_host()
                .iter()
                .enumerate()
                .map(|(flat, x)| flat + usize::from(*x)))
        );
        assert_eq!(visits.to_vec()?, vec![1; len]);
        Ok(())
    });
}
