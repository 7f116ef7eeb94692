//! What the report of a race says.

use crate::support::*;
use warpwise::Result;
use warpwise::gpu::prelude::*;
use warpwise::prelude::*;

#[kernel]
fn passes_on(thread: Thread, unused: &[Cell<u8>], cells: &[Cell<[f32; 3]>]) {
    match thread.index() {
        5 => cells[300].set([1.0; 3]),                  // <- write
        70 => unused[0].set(cells[300].get()[0] as u8), // <- read
        _ => {}
    }
}

#[test]
fn a_report_has_both_lines_both_threads_the_parameter_and_the_index() -> Result<()> {
    let device = cpu();
    let mut cells = device.zeros([2, 400])?;
    let arguments = (&mut device.zeros([1])?, cells.view_mut().slice(s![1])?);
    let found = fault(&device, passes_on.launch(Grid::blocks(2, 64), arguments));
    let [write, read] =
        ["<- write", "<- read"].map(|it| marked_line(include_str!("reports.rs"), it));
    // Either block may run first.
    let (writer, reader) = ("thread 5 of block 0", "thread 6 of block 1");
    for (who, does, did, line) in
        [(writer, "writes", "wrote", write), (reader, "reads", "read", read)]
    {
        let verb = if line == found.line() { does } else { did };
        let part = format!("{who} {verb} at {}:{line}:", file!());
        assert!(found.message().contains(&part), "`{part}` is not in: {found}");
    }
    assert!(found.message().contains("the cell `cells[300]`"), "{found}");
    assert_error(cells.to_vec(), &["failed launch"]);
    Ok(())
}

#[derive(Fields)]
pub struct Mesh<'a> {
    scale: f32,
    counts: &'a [Atomic<u32>],
    heights: &'a Tensor<Cell<f32>, 2>,
}

#[kernel]
fn raises(row: usize, mesh: &Mesh<'_>) {
    mesh.counts[0].add(1);
    mesh.heights[[row, 2]].set(mesh.scale);
}

#[kernel]
fn marks_corner(square: &[[Cell<u8>; 3]; 2]) {
    square[1][2].set(1);
}

#[test]
fn fields_views_nested_arrays_and_replays_are_named() -> Result<()> {
    let device = cpu();
    let (mut counts, mut heights) = (device.zeros([1])?, device.zeros([9, 7])?);
    let view = heights.view_mut().slice(s![1..;-2, ..;3])?;
    let launched = raises.launch(Grid::blocks(2, 1), (3, (1.0, &mut counts, view)));
    assert_error(launched, &["`mesh.heights[3, 2]`"]);

    let mut square = device.zeros([6])?;
    let mut recording = device.record(|| marks_corner.launch(Grid::blocks(1, 2), &mut square))?;
    assert_error(recording.run(1), &["`square[1, 2]`"]);
    Ok(())
}

#[broadcast]
fn writes_to(index: usize, out: &[Cell<u32>]) {
    out[index].set(1);
}

#[test]
fn any_two_elements_of_a_broadcast_can_race() -> Result<()> {
    let device = cpu();
    // Without checks, one thread would take several neighbours of so many.
    let mut indices = Vec::from_iter(0..5000);
    writes_to.for_each((&device.array(&indices, [5000])?, &mut device.zeros([5000])?))?;
    indices[4001] = 4000;
    let launched =
        writes_to.for_each((&device.array(&indices, [5000])?, &mut device.zeros([5000])?));
    assert_error(launched, &["(element [4001])", "a race on global memory", "`out[4000]`"]);
    Ok(())
}
