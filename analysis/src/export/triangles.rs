//! The force and the wear of each triangle of the walls with `triangle_loads`.

use crate::bed::placement::Placement;
use crate::run::Run;
use scree_core::geometry::WallShape;
use scree_core::{Error, Result, Vec3};
use scree_formats::output::{Sink, as_text};
use scree_formats::results::LoadedMesh;

/// One triangle in one frame, in SI units.
pub(super) struct Loaded {
    /// Index into the scene's walls.
    pub wall: usize,
    /// Its place in that wall's file.
    pub number: usize,
    center: Vec3,
    pub area: f64,
    pub force: Vec3,
    /// Since the frame before; NaN if that is lost.
    pub mean_force: Vec3,
    /// The size of that along the normal, over the area.
    pub pressure: f64,
    pub wear: f64,
}

pub(super) fn of_frame(run: &Run, frame: usize) -> Result<Vec<Loaded>> {
    let (rows, placement) = (run.results.triangles(frame)?, Placement::of_frame(run, frame)?);
    let before = frame.saturating_sub(1);
    let earlier = run.results.triangles(before).unwrap_or_default();
    let seconds = (run.frames()[frame].time - run.frames()[before].time).max(f64::MIN_POSITIVE);
    let (walls, mut all) = (run.scene.walls.clone()?, Vec::with_capacity(rows.len()));
    for &LoadedMesh { wall, triangles } in &run.names().meshes {
        let corners = match walls.get(wall).map(|wall| placement.posed(run, wall).shape) {
            Some(WallShape::Mesh(mesh)) if mesh.triangles().len() == triangles => mesh.as_given(),
            _ => {
                return Err(Error::BadInput(format!(
                    "the file of wall `{}` no longer has the {triangles} triangles that the run had",
                    run.names().walls[wall].escape_debug()
                )));
            }
        };
        for (number, [a, b, c]) in corners.into_iter().enumerate() {
            let (row, across) = (rows[all.len()], 0.5 * (b - a).cross(&(c - a)));
            let first = earlier.get(all.len()).map_or([f64::NAN; 3], |row| row.impulse);
            let mean_force = (Vec3::from(row.impulse) - Vec3::from(first)) / seconds;
            all.push(Loaded {
                wall,
                number,
                center: (a + b + c) / 3.0,
                area: across.norm(),
                force: row.force.into(),
                mean_force,
                pressure: mean_force.dot(&across).abs()
                    / across.norm_squared().max(f64::MIN_POSITIVE),
                wear: row.wear,
            });
        }
    }
    Ok(all)
}

pub fn write(run: &Run, frame: usize, sink: &mut Sink) -> Result<()> {
    if run.names().meshes.is_empty() {
        return Err(Error::BadInput(
            "this run has kept no loads on triangles; give a mesh wall triangle_loads = true, and \
             run it again"
                .into(),
        ));
    }
    let header = "wall,triangle,x,y,z,area,fx,fy,fz,mean_fx,mean_fy,mean_fz,pressure,wear";
    let all = of_frame(run, frame)?;
    sink.table(|csv| {
        csv.row(header.split(',').collect::<Vec<_>>())?;
        all.iter().try_for_each(|it| {
            let [center, force, mean] = [it.center, it.force, it.mean_force].map(<[f64; 3]>::from);
            let wall = as_text(&run.names().walls[it.wall]);
            csv.row((wall, it.number, center, it.area, force, mean, it.pressure, it.wear))
        })
    })
}
