//! What the builder makes of an application's kernels, and how the large ones are loaded.

use crate::on_an_h100;
use crate::stand_in::driver;
use crate::support::assert_error;
use test_kernels::{maths, shaped};
use warpwise::gpu::__private::Entry;
use warpwise::prelude::*;

/// The kernel's own code, without the functions that it calls.
fn entry<G, K: Entry<G>>(_: K) -> String {
    let module = warpwise::__private::ptx(K::SYMBOL, 90).expect("the kernel is shipped");
    module.split_once(".entry").expect("it has an entry").1.into()
}

#[test]
fn only_fma_kernels_are_fused() {
    assert!(entry(maths::fused).contains("fma.rn.f32"));
    let separate = entry(maths::separate);
    assert!(separate.contains("mul.rn.f32") && !separate.contains("fma."));
}

#[test]
fn libm_gets_the_gpus_maths() {
    assert!(entry(maths::through_libm).contains("sqrt.rn.f64"));
}

#[test]
fn cells_are_plain_unless_they_decide_something() {
    let matmul = entry::<(i32,), _>(shaped::matmul::<16>);
    assert!(matmul.contains("ld.shared.b32") && !matmul.contains("relaxed.cta"), "{matmul}");
    let follow = entry(shaped::follow);
    for relaxed in
        ["ld.relaxed.cta.shared.b32", "ld.relaxed.cta.shared.u8", "st.relaxed.cta.global"]
    {
        assert!(follow.contains(relaxed), "no {relaxed} in {follow}");
    }
}

#[test]
fn a_tile_is_filled_with_no_branch_between_its_loads() {
    let transpose = entry(shaped::transpose);
    let (_, from_first) = transpose.split_once("ld.global.b32").unwrap();
    let (filling, _) = from_first.split_once("barrier.sync").unwrap();
    assert_eq!((filling.matches("ld.global.b32").count(), filling.contains("bra")), (3, false));
}

#[test]
fn windows_and_fixed_arrays_need_no_check() {
    for ptx in [entry(shaped::convolve), entry(shaped::corners)] {
        assert!(!ptx.contains("call") && !ptx.contains(".local"), "{ptx}");
    }
}

#[test]
fn only_a_large_function_goes_through_the_linker() {
    on_an_h100(|device| {
        let x = device.zeros([4])?;
        maths::looped.map((&x, &x))?;
        assert_eq!(driver().count("cuLinkCreate_v2"), 0);
        driver().errors.insert("cuLinkComplete", 2);
        assert_error(maths::expression.map((&x, &x)), &["cuLinkComplete", "out of memory"]);
        maths::expression.map((&x, &x))?;
        maths::statements.map((&x, &x, &x, 0))?;
        assert_eq!(["cuLinkCreate_v2", "cuLinkDestroy"].map(|call| driver().count(call)), [3, 3]);
        Ok(())
    });
}

#[test]
fn a_large_function_gets_one_block_for_each_multiprocessor() {
    on_an_h100(|device| {
        // The stand-in has 36 multiprocessors.
        for (len, threads) in [(1, 32), (36 * 100, 128), (1_000_000, 1024)] {
            let x = device.zeros([len])?;
            maths::expression.map((&x, &x))?;
            assert_eq!(driver().threads, threads);
            maths::looped.map((&x, &x))?;
            assert_eq!(driver().threads, 256);
        }
        Ok(())
    });
}
