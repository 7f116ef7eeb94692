use super::*;
use proptest::prelude::*;

/// The offsets of every element in each operand.
fn elements(starts: &[isize], axes: &[Axis]) -> Vec<Vec<isize>> {
    axes.iter().fold(vec![starts.to_vec()], |found, axis| {
        let moved = |at: &Vec<isize>, steps| {
            at.iter().zip(&axis.strides).map(|(at, stride)| at + stride * steps as isize).collect()
        };
        found.iter().flat_map(|at| (0..axis.len).map(move |steps| moved(at, steps))).collect()
    })
}

fn axis(len: usize, strides: &[isize]) -> Axis {
    Axis { len, strides: strides.into() }
}

fn f32_kernel(operands: usize) -> Kernel {
    let element_bytes = smallvec::smallvec![4; operands];
    Kernel { element_bytes, outputs: 1, lanes: 4, groups: 2, gathers: false, loops: false }
}

fn modes(pass: &Pass, kernel: &Kernel) -> Vec<Mode> {
    let mode = |operand| {
        let mut track = Track::default();
        pass.fill(kernel, operand, &mut track);
        track.mode
    };
    (0..kernel.element_bytes.len()).map(mode).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn passes_cover_each_element_once(
        lens in prop::collection::vec(prop_oneof![1..5_usize, 1..40_usize, 60..140_usize], 0..4)
            .prop_filter("small", |lens| lens.iter().product::<usize>() < 30_000),
        (turn, stretched, offset) in (0..3_usize, 0..5_usize, 0..4_isize),
        (lanes, groups) in (prop::sample::select(vec![0, 1, 2, 4, 16]), 1..3_usize),
        (gathers, loops) in prop::sample::select(vec![(false, false), (true, false), (true, true)]),
    ) {
        // The output is row-major. The input has its axes turned, and one perhaps stretched.
        let before = |lens: &[usize], axis| lens[..axis].iter().product::<usize>() as isize;
        let (rank, mut turned) = (lens.len().max(1), lens.clone());
        turned.rotate_left((turn % rank).min(lens.len()));
        let axes = (0..lens.len()).map(|i| {
            let input = before(&turned, (i + rank - turn % rank) % rank);
            axis(lens[i], &[before(&lens, i), if i == stretched { 0 } else { -input }])
        });
        let region = Region { starts: [offset, 1 << 20][..].into(), axes: axes.collect() };
        let (element_bytes, groups) = ([1, 1][..].into(), if gathers { 1 } else { groups });
        let kernel = Kernel { element_bytes, outputs: 1, lanes, groups, gathers, loops };

        let mut covered = Vec::new();
        for Pass { region, lane, group } in plan(region.clone(), 0, &kernel, &Tuning::CPU) {
            prop_assert!(!gathers || group.is_none());
            if let Some(lane) = lane.as_ref().filter(|_| !loops) {
                prop_assert!(lane.len == lanes && group.as_ref().is_none_or(|it| it.len == groups));
            }
            let axes: Vec<_> = region.axes.into_iter().chain(lane).chain(group).collect();
            covered.extend(elements(&region.starts, &axes));
        }
        let mut wanted = elements(&region.starts, &region.axes);
        covered.sort();
        wanted.sort();
        prop_assert_eq!(covered, wanted);
    }
}

#[test]
fn contiguous_operands_merge_into_one_pass_of_vectors() {
    let axes = [axis(4096, &[4, 4]), axis(4096, &[4 * 4096, 4 * 4096])];
    let region = Region { starts: [0, 1 << 30][..].into(), axes: axes.into() };
    let passes = plan(region, 0, &f32_kernel(2), &Tuning::GPU);
    assert_eq!(passes.len(), 1);
    assert_eq!(modes(&passes[0], &f32_kernel(2)), [Mode::Vector; 2]);
}

#[test]
fn an_unaligned_head_and_tail_leave_the_body_in_vectors() {
    let axes = smallvec::smallvec![axis(10_000_001, &[4, 4, 4])];
    let region = Region { starts: [4, 4, 8][..].into(), axes };
    let passes = plan(region, 0, &f32_kernel(3), &Tuning::GPU);
    assert_eq!(modes(&passes[0], &f32_kernel(3)), [Mode::Vector, Mode::Vector, Mode::Strided]);
    assert!(passes[1..].iter().map(|pass| pass.region.len()).sum::<usize>() < 4096);
}

#[test]
fn large_and_deep_regions_are_cut_to_what_a_launch_can_walk() {
    let huge = Region { starts: [0][..].into(), axes: smallvec::smallvec![axis(1 << 36, &[4])] };
    let axes = (0..11).map(|i| axis(2, &[4 * 3_isize.pow(i)])).collect();
    for region in [huge, Region { starts: [0][..].into(), axes }] {
        let passes = plan(region.clone(), 0, &f32_kernel(1), &Tuning::GPU);
        let elements = |pass: &Pass| pass.region.len() * if pass.lane.is_some() { 8 } else { 1 };
        assert_eq!(passes.iter().map(elements).sum::<usize>(), region.len());
        assert!(
            passes.iter().all(|p| p.region.len() <= MOST_PLACES && p.region.axes.len() <= AXES)
        );
    }
}

#[test]
fn a_gather_keeps_neighbouring_threads_on_neighbouring_elements() {
    // The operands are the two coordinates of a `Position`, and nothing in memory.
    for (loops, rows, lanes) in
        [(true, 4096, 8), (true, 4094, 8), (true, 4090, 5), (false, 4090, 4)]
    {
        let element_bytes = [0, 0][..].into();
        let kernel =
            Kernel { element_bytes, outputs: 0, lanes: 4, groups: 1, gathers: true, loops };
        let axes = [axis(1024, &[0, 1]), axis(rows, &[1, 0])];
        let region = Region { starts: [0, 0][..].into(), axes: axes.into() };
        assert_eq!(lead(&region, &kernel), None);
        let passes = plan(region, 1, &kernel, &Tuning::GPU);
        assert_eq!(passes[0].region.axes[0], axis(1024, &[0, 1]));
        assert_eq!(passes[0].lane, Some(axis(lanes, &[1, 0])));
        assert_eq!(passes.len(), if rows % lanes == 0 { 1 } else { 2 });
    }
}
