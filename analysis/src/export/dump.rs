//! States just as they were stored: LAMMPS dumps and data files, and contacts.

use crate::bed::center;
use crate::measure::contacts::{Contacts, Partner};
use crate::run::Run;
use scree_core::geometry::Aabb;
use scree_core::{Error, Result, Vec3};
use scree_formats::output::{Sink, as_text};
use scree_formats::results::Point;
use std::ops::Range;

/// The columns have the names that OVITO knows. Types count from 1.
pub fn lammps(run: &Run, frames: Range<usize>, scale: f64, sink: &mut Sink) -> Result<()> {
    let domain = &run.scene.domain;
    for frame in frames {
        let points = run.results.frame(frame)?;
        let (step, count) = (run.frames()[frame].step, points.len());
        let faces = domain.periodic.map(|periodic| if periodic { "pp" } else { "ff" }).join(" ");
        sink.line(format_args!(
            "ITEM: TIMESTEP\n{step}\nITEM: NUMBER OF ATOMS\n{count}\nITEM: BOX BOUNDS {faces}"
        ))?;
        for [low, high] in cell(run, &points) {
            sink.line(format_args!("{} {}", low * scale, high * scale))?;
        }
        sink.line("ITEM: ATOMS id type x y z vx vy vz omegax omegay omegaz radius passes")?;
        for Point { id, kind, position, velocity, spin, radius, passes, .. } in points {
            let ([x, y, z], [wx, wy, wz]) = (position.map(|x| x * scale), spin);
            let [vx, vy, vz] = velocity.map(|x| x * scale);
            let (kind, radius) = (u64::from(kind) + 1, radius * scale);
            sink.line(format_args!(
                "{id} {kind} {x:?} {y:?} {z:?} {vx:?} {vy:?} {vz:?} {wx:?} {wy:?} {wz:?} {radius:?} {passes}"
            ))?;
        }
    }
    Ok(())
}

/// For `read_data` with `atom_style sphere`. LAMMPS has no id 0, so its ids are ours plus 1.
pub fn lammps_data(run: &Run, frame: usize, scale: f64, sink: &mut Sink) -> Result<()> {
    let (points, kinds) = (run.results.frame(frame)?, &run.names().kinds);
    let (units, per_kilogram) = if scale == 1.0 { ("si", 1.0) } else { ("cgs", 1000.0) };
    let densities = run.densities()?.into_iter().map(|it| it * per_kilogram / scale.powi(3));
    let densities: Vec<f64> = densities.collect();
    sink.line(format_args!("From Scree, with each id greater by 1, units = {units}\n"))?;
    sink.line(format_args!("{} atoms\n{} atom types\n", points.len(), kinds.len()))?;
    for ([low, high], axis) in cell(run, &points).into_iter().zip(["x", "y", "z"]) {
        sink.line(format_args!("{} {} {axis}lo {axis}hi", low * scale, high * scale))?;
    }
    sink.line("\nAtoms # sphere\n")?;
    for Point { id, kind, position, radius, .. } in &points {
        let ([x, y, z], diameter) = (position.map(|x| x * scale), 2.0 * radius * scale);
        let (id, density, kind) = (id + 1, densities[*kind as usize], kind + 1);
        sink.line(format_args!("{id} {kind} {diameter:?} {density:?} {x:?} {y:?} {z:?}"))?;
    }
    sink.line("\nVelocities\n")?;
    points.iter().try_for_each(|Point { id, velocity, spin: [wx, wy, wz], .. }| {
        let [vx, vy, vz] = velocity.map(|x| x * scale);
        sink.line(format_args!("{} {vx:?} {vy:?} {vz:?} {wx:?} {wy:?} {wz:?}", id + 1))
    })
}

/// The ends of a box around the points on each axis, or of the period. The default domain is
/// kilometres wide, and a viewer would zoom out to show it.
fn cell(run: &Run, points: &[Point]) -> [[f64; 2]; 3] {
    let around = match points.iter().map(|point| point.radius).reduce(f64::max) {
        Some(radius) => Aabb::around(points.iter().map(center)).grown(radius),
        None => Aabb::around([Vec3::zeros()]).grown(1.0),
    };
    let domain = &run.scene.domain;
    [0, 1, 2].map(|axis| {
        let Aabb { min, max } = if domain.periodic[axis] { domain.bounds } else { around };
        [min[axis], max[axis]]
    })
}

pub fn contacts(run: &Run, frame: Option<usize>, scale: f64, sink: &mut Sink) -> Result<()> {
    run.require_geometry()?;
    let step_of = |frame: usize| run.frames().get(frame).map(|frame| frame.step);
    let wanted = |step: u64| frame.is_none_or(|frame| step_of(frame) == Some(step));
    let Some(all) = Contacts::of(run, wanted)? else {
        return Err(Error::BadInput(format!(
            "forces are kept only in checkpoints, and {} has no sound one{}; a run writes one \
             whenever it ends or stops",
            run.results.folder().path().display(),
            frame.map_or(String::new(), |frame| format!(" at frame {frame}"))
        )));
    };
    if step_of(frame.unwrap_or(run.last_frame())) != Some(all.step) {
        tracing::warn!("these are the contacts of step {}, not of the last frame", all.step);
    }
    let header =
        "id,partner,wall,x,y,z,nx,ny,nz,fx,fy,fz,normal_force,tangential_force,gap,part,plate";
    sink.table(|csv| {
        csv.row(header.split(',').collect::<Vec<_>>())?;
        all.iter().try_for_each(|contact| {
            let (mut partner, mut wall, mut part) = (None, None, None);
            match contact.partner {
                Partner::Grain(other) => partner = Some(all.bed.points[other].id),
                Partner::Wall(index) => wall = Some(as_text(&all.bed.walls[index].name)),
                Partner::Part(index) => part = Some(as_text(&run.names().parts[index])),
            }
            let vectors =
                [contact.point * scale, contact.normal, contact.force].map(<[f64; 3]>::from);
            let sizes = [contact.normal_force(), contact.tangential_force(), contact.gap * scale];
            csv.row((all.bed.points[contact.grain].id, partner, wall, vectors, sizes, part, ""))
        })?;
        for (plate, named) in all.plates.iter().zip(&run.names().plates) {
            for it in plate.on_grains().filter(|it| it.force != Vec3::zeros()) {
                let Some(grain) = all.bed.index_of(it.id) else { continue };
                let (point, push) =
                    (center(&all.bed.points[grain]) + it.arm, -it.force.dot(&it.normal));
                let vectors = [point * scale, it.normal, -it.force].map(<[f64; 3]>::from);
                let sizes = [push, it.force.cross(&it.normal).norm()];
                csv.row((it.id, "", "", vectors, sizes, "", "", as_text(&named.name)))?;
            }
        }
        Ok(())
    })
}
