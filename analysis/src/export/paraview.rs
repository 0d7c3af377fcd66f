//! Grains, parts, walls and plates as the triangles of their real shapes.

use crate::bed::Bed;
use crate::bed::plates::Plate;
use crate::bed::surfaces::Owner;
use crate::run::Run;
use scree_core::{Result, Vec3};
use scree_formats::results::surfaces::{self, Sheet};
use std::ops::Range;
use std::path::Path;

pub fn write(run: &Run, frames: Range<usize>, scale: f64, output: &Path) -> Result<()> {
    run.require_geometry()?;
    let sheets = frames.map(|frame| sheet(run, frame, scale));
    surfaces::write(run.results.folder(), output, sheets)
}

fn sheet(run: &Run, frame: usize, scale: f64) -> Result<Sheet> {
    let bed = Bed::of_frame(run, frame)?;
    let mut sheet = Sheet { time: run.frames()[frame].time, ..Sheet::default() };
    let stored = |vector: Vec3| <[f32; 3]>::from((vector * scale).cast::<f32>());
    let add = |owner: Owner, vertices: &[Vec3], triangles: &[[u32; 3]]| {
        let (labels, motion) = match owner {
            Owner::Grain(it) => {
                ([it.id as i64, it.kind.into(), -1, -1], [it.position, it.velocity, it.spin])
            }
            Owner::Part(part) => {
                let it = part.pose;
                ([-1, -1, part.index as i64, -1], [it.position, it.velocity, it.spin])
            }
            Owner::Plate(_) => return,
            Owner::Wall(wall) => {
                let mut names = run.names().walls.iter();
                let index = names.position(|name| *name == bed.walls[wall].name);
                ([-1, -1, -1, index.map_or(-1, |index| index as i64)], [[0.0; 3]; 3])
            }
        };
        let ([center, velocity, spin], first) = (motion.map(Vec3::from), sheet.points.len() as i64);
        let renumbered = triangles.iter().map(|corners| corners.map(|at| first + i64::from(at)));
        sheet.triangles.extend(renumbered);
        for vertex in vertices {
            sheet.points.push(stored(*vertex));
            sheet.velocities.push(stored(velocity + spin.cross(&(vertex - center))));
            sheet.labels.push([labels[0], labels[1], labels[2], labels[3], -1]);
        }
    };
    bed.visit_surfaces(|_| true, add);
    for (plate, Plate { points, triangles }) in (0..).zip(&bed.plates) {
        let first = sheet.points.len() as i64;
        sheet
            .triangles
            .extend(triangles.iter().map(|corners| corners.map(|at| first + i64::from(at))));
        for point in points {
            sheet.points.push(stored(point.position.into()));
            sheet.velocities.push(stored(point.velocity.into()));
            sheet.strains.push(point.strain.map(|it| it as f32));
            sheet.curvatures.push(point.curvature.map(|it| (it / scale) as f32));
            sheet.labels.push([-1, -1, -1, -1, plate]);
        }
    }
    Ok(sheet)
}
