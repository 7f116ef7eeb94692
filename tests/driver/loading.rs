//! Which PTX a card gets, what is refused, and whether plans fit the card.

use crate::stand_in::{Card, driver};
use crate::support::assert_error;
use crate::{on_an_h100, with_cards};
use test_kernels::broadcasts::double as doubled;
use test_kernels::safety::*;
use warpwise::formula::Compilation;
use warpwise::prelude::*;
use warpwise::scatter::{Bins, Op};

#[test]
fn a_parameter_that_differs_in_the_ptx_is_refused_by_name() {
    on_an_h100(|device| {
        let grid = Grid::blocks(1, 1);
        let reals =
            "`x` is global cells of f64 (size 8, alignment 8) on the host, but global cells of f32";
        assert_error(
            sets_reals.launch(grid, &mut device.zeros([4])?),
            &["`sets_reals`", reals, "Builder::feature"],
        );
        assert_error(
            makes_words.map(&device.zeros([4])?),
            &["`return` is a value of u32", "of f32"],
        );
        assert_error(
            takes_slots.launch(grid, &device.zeros([4])?),
            &["a slice of f32", "global cells"],
        );
        assert_error(
            fills_a_tile.launch_on(device, grid, ()),
            &["`tile`", "size 64,", "size 16384,"],
        );
        assert_error(reads_a_window.map(&device.zeros([2])?), &["`window` has other axes"]);
        assert_error(has_a_width.launch_on(device, Grid::threads(2), ()), &["`threads` has other"]);
        assert!(driver().launches.is_empty());
        single::twice.map(&device.zeros([4])?)?;
        assert_error(double::twice.map(&device.zeros([4])?), &["`x` is a value of f64"]);
        copies_vectors.map(&device.zeros([4])?).map(drop)
    });
}

#[test]
fn kernels_that_share_a_static_share_a_module_with_fences() {
    on_an_h100(|device| {
        takes_a_ticket.launch_on(device, Grid::blocks(1, 1), ())?;
        counts_tickets.launch(Grid::blocks(1, 1), &mut device.zeros([1])?)?;
        doubled.map(&device.zeros([1])?)?;
        let modules = &driver().modules;
        let count = |text| modules.iter().map(|ptx| ptx.matches(text).count()).collect::<Vec<_>>();
        assert_eq!((count(".entry"), count("fence.sc.gpu")), (vec![2, 1], vec![4, 0]));
        Ok(())
    });
}

#[test]
fn an_old_driver_gets_the_older_ptx() {
    with_cards(&[Card::H100], || {
        driver().version = 12_020;
        let x = doubled.map(&Device::gpu(0)?.zeros([4])?)?;
        Formula::parse("x + 1")?.eval([("x", &x)])?;
        assert!(driver().modules.iter().all(|ptx| ptx.contains(".target sm_70")));
        // The compiled pieces are unloaded when the formula is dropped, with their launches queued.
        Formula::parse("sin(x)")?.with_compilation(Compilation::Wait).eval([("x", &x)])?;
        assert_eq!(driver().modules.len(), 3);
        Ok(())
    });
}

#[test]
fn a_load_that_fails_is_tried_again() {
    on_an_h100(|device| {
        let x = device.zeros([4])?;
        driver().errors.insert("cuModuleLoadDataEx", 2);
        assert_error(doubled.map(&x), &["cannot load", "out of memory"]);
        doubled.map(&x)?;
        doubled.map(&x)?;
        assert_eq!(driver().count("cuModuleLoadDataEx"), 2);
        Ok(())
    });
}

#[test]
fn built_ins_fit_a_small_card_and_widen_without_its_f64_units() {
    with_cards(&[Card { memory: 1 << 30, ..Card::RTX_2070 }], || {
        let device = Device::gpu(0)?;
        let len = 1 << 22;
        let (values, indices) = (device.zeros::<f32>([len])?, device.zeros::<u32>([len])?);
        for cells in [256, 15_000, 30_000, 1 << 20] {
            values.scatter(&indices, cells, Op::Add)?;
            values.scatter(&indices, cells, Op::ReproducibleAdd)?;
            values.histogram(&Bins::even(cells, 0.0, 1.0)?)?;
        }
        assert!(driver().launches.iter().any(|(_, shared)| *shared > 40 << 10));
        values.sum(None)?;
        let ptx = driver().modules.pop().unwrap();
        assert!(ptx.contains("add.rn.f64") && !ptx.contains("cvt.f64.f32"));
        Ok(())
    });
}
