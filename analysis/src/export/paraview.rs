//! Grains, parts, walls and plates as the triangles of their real shapes.

use super::triangles::{self, Loaded};
use crate::bed::Bed;
use crate::bed::plates::Plate;
use crate::bed::surfaces::Owner;
use crate::run::Run;
use scree_core::{Result, Vec3};
use scree_formats::results::surfaces::{self, Sheet};
use std::ops::Range;
use std::path::Path;
use std::slice::from_ref;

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
    if !run.names().meshes.is_empty() {
        add_loads(&mut sheet, &triangles::of_frame(run, frame)?);
    }
    Ok(sheet)
}

/// Triangles that keep no loads get NaN.
fn add_loads(sheet: &mut Sheet, loads: &[Loaded]) {
    let mut cells: Vec<Option<&Loaded>> = vec![None; sheet.triangles.len()];
    for own in loads.chunk_by(|a, b| a.wall == b.wall) {
        let is_own =
            |corners: &[i64; 3]| sheet.labels[corners[0] as usize][3] == own[0].wall as i64;
        let first = sheet.triangles.iter().position(is_own);
        first
            .into_iter()
            .flat_map(|first| (first..).zip(own))
            .for_each(|(at, it)| cells[at] = Some(it));
    }
    let array = |name, width: usize, values: fn(&Loaded) -> &[f64]| {
        let row = |cell: &Option<&Loaded>| {
            let mut row = [f32::NAN; 3];
            row.iter_mut().zip(cell.map_or(&[][..], values)).for_each(|(to, it)| *to = *it as f32);
            row.into_iter().take(width)
        };
        (name, width, cells.iter().flat_map(row).collect())
    };
    sheet.cell_data = vec![
        array("force", 3, |it| it.force.as_slice()),
        array("mean_force", 3, |it| it.mean_force.as_slice()),
        array("pressure", 1, |it| from_ref(&it.pressure)),
        array("wear", 1, |it| from_ref(&it.wear)),
        array("area", 1, |it| from_ref(&it.area)),
    ];
}
