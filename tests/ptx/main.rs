//! What the PTX says.

mod matrix;

use warpwise::gpu::__private::Entry;
use warpwise::ops;
use warpwise_checks::{bench, cases};

warpwise::include_kernels!("warpwise-checks");

fn shipped<G, K: Entry<G>>(_: K, sm: u32) -> String {
    warpwise::__private::ptx(K::symbol(), sm).expect("the kernel is shipped")
}

#[test]
fn a_gpu_gets_the_newest_architecture_that_it_can_run() {
    for (sm, target) in [(70, "sm_70"), (86, "sm_70"), (90, "sm_90"), (120, "sm_90")] {
        assert!(shipped(bench::axpy, sm).contains(&format!(".target {target}\n")));
    }
    assert!(warpwise::__private::ptx(<bench::axpy as Entry<()>>::symbol(), 61).is_none());
}

#[test]
fn a_converted_operand_takes_the_native_instruction() {
    for ptx in [shipped(cases::add_integer, 70), shipped(cases::add_double, 90)] {
        assert!(ptx.contains("red.relaxed.gpu.global.add.f32"));
        // Only the fault report has a compare-and-swap.
        let mut swaps = ptx.lines().filter(|line| line.contains(".cas."));
        assert_eq!(swaps.find(|line| !line.contains("[warpwise_report+")), None);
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
        let kernels = [
            cases::both_arms::symbol(),
            cases::split_by_type::symbol(),
            bench::block_scans::symbol(),
        ];
        for ptx in kernels.map(|symbol| warpwise::__private::ptx(symbol, sm).unwrap()) {
            assert!(
                ptx.contains("barrier.sync")
                    && !ptx.contains("bar.sync")
                    && !ptx.contains(".aligned")
            );
            assert_eq!(ptx.contains("warpwise_checks"), checked);
        }
    }
}

#[test]
fn integers_are_counted_and_added_without_doubles() {
    use warpwise::gpu::kernels::{reduce, scatter};
    macro_rules! check {
        ($($t:ty)*) => {$(
            // Each thread narrows at most four constants.
            let histogram = shipped::<($t,), _>(scatter::histogram, 70);
            let narrowings = histogram.matches("cvt.rn.f32.f64").count();
            assert!(narrowings <= 4 && histogram.matches(".f64").count() == narrowings);
            assert!(!shipped::<($t,), _>(reduce::sum::along, 70).contains(".f64"));
            // A mean converts and divides once for each result.
            assert!(!shipped::<($t,), _>(reduce::mean::along, 70).contains("add.rn.f64"));
        )*};
    }
    check!(u8 i16 i32 u32 i64 u64);
    assert!(shipped::<(f32,), _>(reduce::mean::along, 70).contains("add.rn.f64"));
    assert!(!shipped::<(f32,), _>(reduce::scaled_mean::along, 70).contains("cvt.f64.f32"));
}
