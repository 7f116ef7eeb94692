//! What the examples share.

use anyhow::{Context, Result};
use std::f32::consts::PI;
use warpwise::prelude::*;

/// The nodes along each side of the grid that [`spiral`] covers.
pub const SIDE: usize = 256;

/// Particles in two spiral arms, which have opposite charges. A row is x, y and the charge.
pub fn spiral(device: &Device, count: usize) -> warpwise::Result<Array<f32>> {
    let mut random = fastrand::Rng::with_seed(1);
    let particle = |_| {
        let (along, positive) = (random.f32().sqrt(), random.bool());
        let angle = 3.0 * PI * along + if positive { 0.0 } else { PI };
        let mut place = |direction: f32| {
            let blur = random.f32() + random.f32() + random.f32() - 1.5;
            SIDE as f32 * (0.5 + 0.42 * along * direction + 0.04 * blur)
        };
        [place(angle.cos()), place(angle.sin()), if positive { 1.25 } else { -1.0 }]
    };
    device.array(&Vec::from_iter((0..count).flat_map(particle)), [count, 3])
}

/// Draws a 2-D array, blue below zero and red above, to the path that the first argument gives.
/// With no argument it draws nothing.
pub fn draw<T: Scalar>(field: &Array<T>) -> Result<()> {
    let Some(path) = std::env::args().nth(1) else { return Ok(()) };
    let values = field.cast::<f32>()?.to_vec()?;
    let largest = values.iter().fold(f32::MIN_POSITIVE, |largest, value| value.abs().max(largest));
    let colour = |value: &f32| {
        let end = if *value < 0.0 { [20.0, 70.0, 160.0] } else { [180.0, 30.0, 30.0] };
        end.map(|end: f32| (255.0 + (end - 255.0) * (value.abs() / largest).sqrt()) as u8)
    };
    let file = std::fs::File::create(&path).with_context(|| format!("cannot write {path}"))?;
    let mut encoder = png::Encoder::new(file, field.shape()[1] as u32, field.shape()[0] as u32);
    encoder.set_color(png::ColorType::Rgb);
    let pixels: Vec<u8> = values.iter().flat_map(colour).collect();
    Ok(encoder.write_header()?.write_image_data(&pixels)?)
}
