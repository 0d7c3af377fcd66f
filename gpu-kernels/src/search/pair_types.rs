//! The type of the pair that each kind of grain makes with each other kind, wall and part: how
//! its points are found. `PairType` in the kernels.

use scree_core::Model;
use scree_core::model::{Filter, Kind, Laws, Wall};
use scree_core::shape::{Form, Shape};

const APART: u32 = 0;
const PLAIN: u32 = 1;
/// Two spheres with laws.
const SPHERES: u32 = 2;
/// Left to the kernel that can meet any shapes, which is slower.
const DEFERRED: u32 = 3;
/// Each piece of the grain, which is round, is tried against all of the other.
const ROUND: u32 = 4;
/// The other's are the round pieces.
const FLIPPED: u32 = 8;
/// A piece that is behind the plane of a nearer one is dropped.
const SEAMED: u32 = 16;

/// A row for each kind, or nothing if all contacts are plain.
pub(crate) fn table(model: &Model) -> Vec<u32> {
    let ball = Shape::ball(1.0);
    let mut table = Vec::new();
    for kind in &model.kinds {
        let shape = kind.shape.as_deref().unwrap_or(&ball);
        let has_laws = |material| *model.materials.laws(kind.material, material) != Laws::NONE;
        let mut add = |filter: &Filter, pair_type| {
            table.push(if kind.filter.meets(filter) { pair_type } else { APART });
        };
        for other in &model.kinds {
            let pair_type = match (&kind.shape, &other.shape) {
                (None, None) if has_laws(other.material) => SPHERES,
                (None, None) => PLAIN,
                (_, partner) => of_solids(shape, partner.as_deref().unwrap_or(&ball)),
            };
            add(&other.filter, pair_type);
        }
        for wall in &model.walls {
            let general = if is_round(shape) { ROUND } else { DEFERRED };
            add(&wall.filter, if is_plain(model, kind, wall) { PLAIN } else { general });
        }
        for part in &model.mechanism.parts {
            add(&part.filter, part.shape.as_deref().map_or(APART, |tool| of_solids(shape, tool)));
        }
    }
    if table.iter().all(|&pair_type| pair_type == PLAIN) { Vec::new() } else { table }
}

fn is_plain(model: &Model, kind: &Kind, wall: &Wall) -> bool {
    kind.shape.is_none()
        && !wall.joins_parts
        && *model.materials.laws(kind.material, wall.material) == Laws::NONE
}

fn is_round(shape: &Shape) -> bool {
    shape.pieces.iter().all(|it| matches!(it.form, Form::Ball { .. } | Form::Ellipsoid { .. }))
}

/// It gives the points that [`scree_core::shape::collide`] does, which takes the solid of more
/// pieces as the ground, and looks for no seams between balls.
fn of_solids(holder: &Shape, partner: &Shape) -> u32 {
    let rank = |it: &Shape| (it.is_mesh(), it.pieces.len());
    let flip = rank(holder) > rank(partner);
    let (body, ground) = if flip { (partner, holder) } else { (holder, partner) };
    let seamless = ground.pieces.iter().all(|piece| matches!(piece.form, Form::Ball { .. }));
    let flipped = |flip: bool| if flip { FLIPPED } else { 0 };
    if seamless || ground.pieces.len() == 1 && is_round(ground) {
        ROUND | flipped(!flip)
    } else if is_round(body) {
        ROUND | SEAMED | flipped(flip)
    } else {
        DEFERRED
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use scree_core::Vec3;

    #[test]
    fn spheres_clumps_and_ellipsoids_meet_everything_as_round_pieces() {
        let clump = Shape::clump(&[(Vec3::zeros(), 1.0), (Vec3::x(), 1.0)]).unwrap();
        let round = [Shape::ball(1.0), clump, Shape::ellipsoid(Vec3::new(1.0, 2.0, 3.0)).unwrap()];
        let cube = Shape::cuboid(Vec3::repeat(1.0)).unwrap();
        let cubes = [0.0, 1.0, 2.0].map(|x| (cube.clone(), Vec3::x() * x, Default::default()));
        let sheet = Shape::mesh(&[[Vec3::x(), Vec3::y(), Vec3::z()]]).unwrap();
        let others = [cube.clone(), Shape::compound(&cubes).unwrap(), sheet];
        for grain in &round {
            for other in round.iter().chain(&others) {
                assert!(of_solids(grain, other) & ROUND != 0);
                assert!(of_solids(other, grain) & ROUND != 0);
            }
        }
        assert!(others.iter().all(|other| of_solids(&cube, other) == DEFERRED));
    }
}
