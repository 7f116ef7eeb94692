//! What the PTX says.

mod matrix;

use warpwise::gpu::__private::Entry;
use warpwise::ops;
use warpwise_checks::{bench, cases};

warpwise::include_kernels!("warpwise-checks");

fn shipped<G, K: Entry<G>>(_: K, sm: u32) -> String {
    warpwise::__private::ptx(K::SYMBOL, sm).expect("the kernel is shipped")
}

#[test]
fn a_gpu_gets_the_newest_architecture_that_it_can_run() {
    for (sm, target) in [(70, "sm_70"), (86, "sm_70"), (90, "sm_90"), (120, "sm_90")] {
        assert!(shipped(bench::axpy, sm).contains(&format!(".target {target}\n")));
    }
    assert!(warpwise::__private::ptx(<bench::axpy as Entry<()>>::SYMBOL, 61).is_none());
}

#[test]
fn a_converted_operand_takes_the_native_instruction() {
    for ptx in [shipped(cases::add_integer, 70), shipped(cases::add_double, 90)] {
        assert!(ptx.contains("red.relaxed.gpu.global.add.f32"));
        // Only the fault report has a compare-and-swap.
        let mut swaps = ptx.lines().filter(|line| line.contains(".cas."));
        assert_eq!(swaps.find(|line| !line.contains("[warpwise_report]")), None);
        // A constant that fits needs no test at run time.
        assert!(!ptx.contains("cvt.rn.f32"));
    }
}

#[test]
fn broadcasts_move_16_bytes_at_a_time_and_keep_off_the_stack() {
    let small = [shipped::<(u8,), _>(ops::add, 90), shipped::<(warpwise::f16,), _>(ops::add, 90)];
    for ptx in small.into_iter().chain([shipped(bench::axpy, 90)]) {
        assert!(ptx.contains("ld.global.v4.b32") && ptx.contains("st.global.v4.b32"));
        assert!(!ptx.contains(".local"));
    }
}

#[test]
fn square_roots_are_correctly_rounded() {
    let ptx = shipped::<(f32,), _>(ops::sqrt, 90);
    assert!(ptx.contains("sqrt.rn.f32") && !ptx.contains("approx"));
}

#[test]
fn barriers_are_not_aligned_and_checks_cost_nothing_when_off() {
    let checked = option_env!("WARPWISE_CHECKED") == Some("1");
    for sm in [70, 90] {
        let kernels =
            [cases::both_arms::SYMBOL, cases::split_by_type::SYMBOL, bench::block_scans::SYMBOL];
        for ptx in kernels.map(|symbol| warpwise::__private::ptx(symbol, sm).unwrap()) {
            assert!(
                ptx.contains("barrier.sync")
                    && !ptx.contains("bar.sync")
                    && !ptx.contains(".aligned")
            );
            assert_eq!(ptx.contains("warpwise_checked_state"), checked);
        }
    }
}

#[test]
fn a_sum_skips_the_division_of_a_mean() {
    let ptx = shipped::<(f32,), _>(warpwise::gpu::kernels::reduce::total::along, 90);
    let (_, after) = ptx.split_once("div.rn.f64").expect("the kernel serves means too");
    // A select would choose between the sum and a quotient that every line has paid for.
    assert!(!after.contains("selp.f64"));
}

#[test]
fn integers_are_counted_and_added_without_doubles() {
    use reduce::{scaled_total, total, wide_mean};
    use warpwise::gpu::kernels::{reduce, scatter};
    // Signed samples of 32 and 64 bits run as unsigned ones, and so do sums of `i64`.
    for histogram in [
        shipped::<(u8,), _>(scatter::histogram, 70),
        shipped::<(i16,), _>(scatter::histogram, 70),
        shipped::<(u32,), _>(scatter::histogram, 70),
        shipped::<(u64,), _>(scatter::histogram, 70),
    ] {
        // Each thread narrows at most four constants.
        let narrowings = histogram.matches("cvt.rn.f32.f64").count();
        assert!(narrowings <= 4 && histogram.matches(".f64").count() == narrowings);
    }
    for sum in [
        shipped::<(i32,), _>(total::along, 70),
        shipped::<(u32,), _>(total::along, 70),
        shipped::<(u64,), _>(total::along, 70),
    ] {
        assert!(!sum.contains(".f64"));
    }
    // These kernels are for means too. A mean converts the sum and the count, and divides.
    for total in [shipped::<(u8,), _>(total::along, 70), shipped::<(i16,), _>(total::along, 70)] {
        assert!(total.matches(".f64").count() <= 3 && !total.contains("add.rn.f64"));
    }
    for mean in [
        shipped::<(i32,), _>(wide_mean::along, 70),
        shipped::<(u32,), _>(wide_mean::along, 70),
        shipped::<(i64,), _>(wide_mean::along, 70),
        shipped::<(u64,), _>(wide_mean::along, 70),
    ] {
        assert!(!mean.contains("add.rn.f64"));
    }
    assert!(shipped::<(f32,), _>(total::along, 70).contains("add.rn.f64"));
    assert!(!shipped::<(f32,), _>(scaled_total::along, 70).contains("cvt.f64.f32"));
}
