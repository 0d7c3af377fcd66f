//! The grains, parts, plates and walls in their real shapes, seen from the front and a little above.

use super::picture::Shades;
use super::svg::Colour;
use crate::bed::Bed;
use crate::bed::plates::principal;
use crate::bed::surfaces::Owner;
use crate::run::Run;
use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{Markup, html};
use nalgebra::Matrix3;
use scree_core::Vec3;
use std::collections::BTreeSet;

/// The most pixels across and up. The page shows them at half size.
const LARGEST: [f64; 2] = [1180.0, 960.0];

/// Towards the eye and towards the light.
const EYE: [f64; 3] = [0.42, -0.8, 0.43];
const LIGHT: [f64; 3] = [-0.1, -0.55, 0.83];

/// Parts take these in turn, apart from the kinds' colours.
const METALS: [Colour; 3] = [Colour(0xd9773b), Colour(0xaeb6bf), Colour(0xc9a64a)];

/// A wall is a veil that hides this share of what is behind it.
const VEIL: f64 = 0.13;

#[derive(Clone, Copy)]
struct Pixel {
    /// Towards the eye.
    depth: f64,
    colour: Vec3,
    /// Tells surfaces apart, from 1.
    surface: usize,
    /// The last wall that veiled it.
    veil: Option<usize>,
}

/// A figure; nothing if there is nothing to see.
pub fn draw(run: &Run, bed: &Bed) -> Option<Markup> {
    let bounds = Some(bed.bounds()).filter(|bounds| !bounds.is_empty())?;
    let (eye, light) = (Vec3::from(EYE).normalize(), Vec3::from(LIGHT).normalize());
    let right = Vec3::z().cross(&eye).normalize();
    let axes = Matrix3::from_columns(&[right, right.cross(&eye), eye]).transpose();
    let size = axes.abs() * bounds.size().add_scalar(0.08 * bounds.size().max());
    let scale = (LARGEST[0] / size.x).min(LARGEST[1] / size.y);
    let [width, height] = [size.x, size.y].map(|length| ((length * scale) as usize).max(1));
    let seen = |point: &Vec3| (axes * (point - bounds.center()) + 0.5 * size) * scale;
    let blank = Pixel { depth: f64::MIN, colour: Vec3::repeat(255.0), surface: 0, veil: None };
    let (mut pixels, mut surface) = (vec![blank; width * height], 0);
    let strains =
        Shades::over(bed.plates.iter().flat_map(|it| &it.points).map(|it| principal(it.strain)));
    let paint = |owner: Owner, vertices: &[Vec3], triangles: &[[u32; 3]]| {
        surface += 1;
        for corners in triangles {
            let colour = match owner {
                Owner::Grain(point) => Colour::of_category(point.kind as usize),
                Owner::Part(part) => METALS[part.index % METALS.len()],
                Owner::Plate(plate) => {
                    let strain =
                        |at: &u32| principal(bed.plates[plate].points[*at as usize].strain);
                    strains.of(corners.iter().map(strain).sum::<f64>() / 3.0)
                }
                Owner::Wall(_) => Colour(0x66717e),
            };
            let [a, b, c] = corners.map(|at| vertices[at as usize]);
            let Some(normal) = (b - a).cross(&(c - a)).try_normalize(0.0) else { continue };
            let lit = (normal.dot(&light) * normal.dot(&eye).signum()).max(0.0);
            let shade = colour.rgb() * (0.55 + 0.45 * lit) + Vec3::repeat(45.0 * lit * lit);
            cover([a, b, c].map(|corner| seen(&corner)), [width, height], |at, depth| {
                let pixel = &mut pixels[at];
                match owner {
                    _ if depth <= pixel.depth => {}
                    Owner::Wall(wall) if pixel.veil.replace(wall) != Some(wall) => {
                        pixel.colour = pixel.colour.lerp(&shade, VEIL);
                    }
                    Owner::Wall(_) => {}
                    _ => *pixel = Pixel { depth, colour: shade, surface, veil: None },
                }
            });
        }
    };
    bed.visit_surfaces(|_| true, paint);

    let outlined = (0..pixels.len()).flat_map(|at| {
        let differs =
            |by: usize| pixels.get(at + by).is_some_and(|it| it.surface != pixels[at].surface);
        let shade = if differs(1) || differs(width) { 0.55 } else { 1.0 };
        <[f64; 3]>::from(pixels[at].colour * shade).map(|part| part as u8)
    });
    let image = png(width, height, &outlined.collect::<Vec<u8>>()).ok()?;
    let source = format!("data:image/png;base64,{}", BASE64_STANDARD.encode(image));
    let kinds: BTreeSet<usize> = bed.points.iter().map(|point| point.kind as usize).collect();
    Some(html! {
        figure {
            figcaption { "View, with x to the right and z up" }
            img alt="The grains and parts" width=(width.div_ceil(2)) src=(source);
            div.legend {
                @for it in kinds { (Colour::of_category(it).swatch(run.kind_name(it))) }
                @if !bed.plates.is_empty() { span { "Strain of plates" } (strains.legend()) }
            }
        }
    })
}

/// Calls `each` with the number and the depth of every pixel whose middle is in a triangle.
fn cover([a, b, c]: [Vec3; 3], size: [usize; 2], mut each: impl FnMut(usize, f64)) {
    let side = |from: &Vec3, to: &Vec3, [x, y]: [f64; 2]| {
        (to.x - from.x) * (y - from.y) - (to.y - from.y) * (x - from.x)
    };
    let (area, low, high) = (side(&a, &b, [c.x, c.y]), a.inf(&b).inf(&c), a.sup(&b).sup(&c));
    let span =
        |axis: usize| low[axis].round() as usize..(high[axis].round() as usize).min(size[axis]);
    for (column, row) in span(1).flat_map(|row| span(0).map(move |column| (column, row))) {
        let middle = [column as f64 + 0.5, row as f64 + 0.5];
        let shares = [(&b, &c), (&c, &a), (&a, &b)].map(|(from, to)| side(from, to, middle) / area);
        if shares.iter().all(|share| (-1e-9..2.0).contains(share)) {
            each(row * size[0] + column, shares[0] * a.z + shares[1] * b.z + shares[2] * c.z);
        }
    }
}

fn png(width: usize, height: usize, rgb: &[u8]) -> Result<Vec<u8>, png::EncodingError> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(rgb)?;
    writer.finish()?;
    Ok(file)
}
