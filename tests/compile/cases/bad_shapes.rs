use test_kernels::shaped::{exchange, matmul, number};
use warpwise::gpu::unroll;
use warpwise::prelude::*;

fn main() -> warpwise::Result<()> {
    let device = Device::cpu();
    let (a, mut c) = (device.zeros::<f32>([2, 2])?, device.zeros::<f32>([2, 2])?);
    matmul::<8>.launch(Grid::tiles([2, 2], [8, 8]), (&a, &a, &mut c))?;
    matmul::<4>.launch(Grid::tiles([2, 2], [4, 4]), (&a, &a, &c))?;
    exchange.update_all((&mut device.zeros::<i32>([2])?, &mut device.zeros::<i32>([2])?), (0,))?;
    number.map_on(&device, [2, 2], (1.0,))?;
    for _ in 0..2 {
        unroll!(i < 2 => if i == 1 { break });
    }
    Ok(())
}
