use warpwise::prelude::*;
use warpwise::ops;

fn main() -> warpwise::Result<()> {
    let device = Device::cpu();
    let mut a = device.zeros::<f32>([3, 3])?;
    let transposed = a.t();
    ops::add.update(&mut a, transposed)
}
