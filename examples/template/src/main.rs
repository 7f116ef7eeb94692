use glam::Vec3;
use my_kernels::{count_above, kinetic_energy};
use warpwise::prelude::*;

warpwise::include_kernels!("my-kernels");

/// How many particles of this mass have more energy than `limit`.
fn energetic(device: &Device, velocities: &[Vec3], mass: f32, limit: f32) -> warpwise::Result<u32> {
    let velocities = device.array(velocities, [velocities.len()])?;
    let energies = kinetic_energy.map((mass, &velocities))?;
    let mut count = device.zeros([1])?;
    count_above.launch(Grid::threads(energies.len()), (&energies, limit, &mut count))?;
    count.item()
}

fn main() -> warpwise::Result<()> {
    let device = Device::auto()?;
    let velocities: Vec<_> = (0..1000).map(|i| Vec3::new(i as f32, 0.0, 0.0)).collect();
    let count = energetic(&device, &velocities, 2.0, 900.0 * 900.0)?;
    println!("{count} fast particles, counted on {device}");
    Ok(())
}

#[test]
fn counts_on_the_cpu_device() -> warpwise::Result<()> {
    let velocities = [Vec3::ONE, Vec3::new(3.0, 4.0, 0.0), Vec3::ZERO];
    // Any race is an error, and so is a result that depends on the order of the threads.
    let options = warpwise::CpuOptions::default().check_global_races(true);
    assert_eq!(options.compare_seeds(0..4, |device| energetic(device, &velocities, 2.0, 2.5))?, 2);
    Ok(())
}
