use warpwise::prelude::*;
use test_kernels::atomics::add_at;

fn main() -> warpwise::Result<()> {
    let device = Device::cpu();
    let mut cells = device.zeros::<f32>([3])?;
    add_at.for_each((0_usize, &mut cells))?;
    add_at.for_each((0_usize, 1.0_f32, &cells))?;
    add_at.for_each((0_usize, 1, &mut cells))?;
    add_at.for_each((0_usize, 1.0_f64, &mut cells))
}
