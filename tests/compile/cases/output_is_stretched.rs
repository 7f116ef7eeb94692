use warpwise::prelude::*;
use warpwise::ops;

fn main() -> warpwise::Result<()> {
    let device = Device::cpu();
    let mut a = device.zeros::<f32>([3])?;
    ops::add.map_into(a.view_mut().broadcast([3, 3])?, (1.0, 2.0))
}
