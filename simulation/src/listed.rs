//! Bodies that the scene lists row by row.

use crate::{periodic, random};
use rayon::prelude::*;
use scree_core::backend::{Contact, Partner};
use scree_core::model::{ListedBody, Narrow, Placement};
use scree_core::shape::collide;
use scree_core::{Comm, Error, Grain, Model, Origin, Result, Vec3};

/// The deepest overlap that the input may have, over the smaller diameter.
pub const DEEPEST_OVERLAP: f64 = 0.2;

/// This rank's share of the rows, wherever they lie. The ranks take them in turns.
pub fn read(model: &Model, comm: &dyn Comm) -> Result<Vec<Grain>> {
    let mut bodies = Vec::new();
    let mut turns = (0..comm.size()).cycle();
    for (index, kind) in model.kinds.iter().enumerate() {
        let Placement::Listed { list, .. } = &kind.placement else { continue };
        list.visit(&mut |row| {
            if turns.next() == Some(comm.rank()) {
                let position = periodic::wrap(&model.domain, row.position);
                let body = kind.body(row.id, index as u32, position, row.radius);
                let ListedBody { velocity, spin, orientation, .. } = row;
                bodies.push(Grain { velocity, spin, orientation, ..body });
            }
        })?;
    }
    Ok(bodies)
}

/// Refuses bodies that lie in heaps, as wrong units leave them, before a search for their
/// contacts runs out of memory. Two of about one size in a cell this small overlap too deeply.
pub fn refuse_heaps(model: &Model, bodies: &[Grain]) -> Result<()> {
    let kind = |body: &Grain| &model.kinds[body.kind as usize];
    let cell = |(index, body): (usize, &Grain)| {
        let octave = (0.5 * model.thickness_of(body)).log2().floor();
        let place = body.position.map(|x| (x / (0.9 * octave.exp2())).floor() as i64 as u64);
        (random::branch(octave.to_bits(), place.into()), index)
    };
    let mut cells: Vec<(u64, usize)> = bodies.par_iter().enumerate().map(cell).collect();
    cells.par_sort_unstable();
    let pairs = cells.windows(2).filter(|pair| pair[0].0 == pair[1].0);
    let pairs = pairs.map(|pair| (&bodies[pair[0].1], &bodies[pair[1].1]));
    let contacts = pairs.filter(|(a, b)| kind(a).filter.meets(&kind(b).filter)).map(|(a, b)| {
        let apart = b.position - a.position;
        let mut gap = apart.norm() - a.radius - b.radius;
        if kind(a).shape.is_some() || kind(b).shape.is_some() {
            let mut points = Vec::new();
            collide(&model.placed(a), &model.placed(b), 0.0, Narrow::Gjk, &mut points);
            gap = points.iter().map(|point| point.gap).fold(0.0, f64::min);
        }
        Contact {
            body: a.id,
            partner: Partner::Grain(b.id),
            normal: apart.try_normalize(0.0).unwrap_or(Vec3::z()),
            gap,
            diameter: model.thickness_of(a).min(model.thickness_of(b)),
        }
    });
    let deep = contacts.filter(|contact| contact.overlap() > DEEPEST_OVERLAP);
    deep.min_by_key(|contact| contact.partner).map_or(Ok(()), |first| Err(refuse(model, &first)))
}

/// The error for an input that overlaps too deeply, naming the rows at fault.
pub fn refuse(model: &Model, contact: &Contact) -> Error {
    let depth = 100.0 * contact.overlap();
    let most = 100.0 * DEEPEST_OVERLAP;
    match contact.partner {
        Partner::Grain(partner) => {
            let (first, second) = (contact.body.min(partner), contact.body.max(partner));
            let fault = match (depth - 100.0).abs() < 0.01 {
                true => "coincides with".into(),
                false => format!("overlaps by {depth:.0} % of a diameter with"),
            };
            row_of(model, second).error(format_args!(
                "particle {second} {fault} particle {first} at {}; overlaps up to {most} % can \
                 be relaxed, so remove one of the two rows, or check the radius and the units",
                row_of(model, first)
            ))
        }
        Partner::Part(part) => row_of(model, contact.body).error(format_args!(
            "particle {} is {depth:.0} % of its diameter deep in body `{}` ({}); overlaps up to \
             {most} % can be relaxed, so move one of them, or check the units",
            contact.body, model.mechanism.parts[part].name, model.mechanism.parts[part].origin
        )),
        Partner::Wall(wall) => row_of(model, contact.body).error(format_args!(
            "particle {} is {depth:.0} % of its diameter deep in wall `{}` ({}); overlaps up to \
             {most} % can be relaxed, so move it, or check the units and which way the wall faces",
            contact.body, model.walls[wall].name, model.walls[wall].origin
        )),
    }
}

/// Reads the lists again, since lines are not kept for the sake of an error.
fn row_of(model: &Model, id: u64) -> Origin {
    let listed = model.kinds.iter().find_map(|kind| {
        let Placement::Listed { list, .. } = &kind.placement else { return None };
        let mut line = None;
        list.visit(&mut |row| line = line.or((row.id == id).then_some(row.line))).ok()?;
        line.map(|line| Origin { source: list.source().into(), line: Some(line) })
    });
    let table = || model.kinds.iter().find(|kind| (kind.first_id..kind.id_end()).contains(&id));
    let stored = || {
        model
            .kinds
            .iter()
            .find(|kind| matches!(kind.placement, Placement::Stored { id_end, .. } if id < id_end))
    };
    listed.or_else(|| stored().or_else(table).map(|kind| kind.origin.clone())).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture::{FLOOR, start};

    #[test]
    fn deep_overlaps_in_the_input_are_refused_by_row() {
        let refusal = |last: &str| {
            let rows = format!("[\n[0, 0, 1],\n[1, 0, 1],\n{last}]");
            let particles =
                format!("particles.a = {{ material = 'm', radius = 0.5, positions = {rows} }}");
            match start(&format!("{particles}{FLOOR}stages = [{{ duration = 1 }}]")) {
                Ok(simulation) => format!("{:.3}", simulation.input_overlap()),
                Err(Error::BadInput(text)) => text,
                Err(error) => panic!("{error}"),
            }
        };
        let text = refusal("[0, 0, 1]");
        assert!(
            text.starts_with("scene.toml:6: particle 2 coincides with particle 0 at scene.toml:4")
        );
        assert!(
            refusal("[1.7, 0, 1]").contains("30 % of a diameter with particle 1 at scene.toml:5")
        );
        assert!(refusal("[5, 0, 0.1]").contains("40 % of its diameter deep in wall `floor`"));
        assert_eq!(refusal("[1.9, 0, 1]"), "0.100");
    }

    /// No memory would hold their 45 billion contacts.
    #[test]
    fn a_heap_is_refused_before_its_contacts_are_found() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("heap.csv");
        std::fs::write(&file, "x,y,z\n".to_owned() + &"0,0,1\n".repeat(300_000)).unwrap();
        let particles =
            format!("particles.a = {{ material = 'm', radius = 0.5, file = {file:?} }}");
        let error = start(&format!("{particles}\nstages = [{{ duration = 1 }}]")).err().unwrap();
        assert!(error.to_string().contains("heap.csv:3: particle 1 coincides with particle 0"));
    }
}
