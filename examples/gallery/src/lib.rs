//! What the examples share.

use anyhow::{Context, Result};
use warpwise::prelude::*;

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
