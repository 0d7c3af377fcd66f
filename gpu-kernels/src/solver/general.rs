//! The general contacts of one step. A constraint is a pair with all of its points.

use super::law::{Law, Real};
use super::{Ending, Solver, Sweeping};
use crate::collision::Solids;
use crate::device::{Array, Device, Grid, arguments};
use crate::search::Found;
use crate::store::Store;
use scree_core::Vec3;

/// Only kernels read one.
#[repr(C)]
struct GeneralConstraint<T> {
    indices: [u32; 4],
    numbers: [T; 6],
}

/// Those between grains group by group, and then those with anchors in the order of their grains.
#[derive(Default)]
#[repr(C)]
pub(super) struct GeneralConstraints<T> {
    list: Array<GeneralConstraint<T>>,
    followed: Array<[T; 13]>, // as Followed
    /// These three are for each point.
    points: Array<[T; 20]>, // as PointConstraint
    curvatures: Array<[T; 14]>, // as Curvatures
    first_gaps: Array<T>,
    /// For each constraint. Empty in a scene without laws.
    laws: Array<[T; 7]>, // as PairLaws
    /// For each point, the angular impulse and the mass in rolling. Likewise.
    torques: Array<[T; 4]>,
    spinning_masses: Array<T>,
    /// For each point. Empty in a scene without restitution.
    impacts: Array<[T; 7]>, // as Impact
    /// For each point. Empty in a scene without springs.
    springs: Array<[T; 11]>, // as Spring
    /// For each constraint. Likewise.
    rolled: Array<[T; 6]>, // as Rolled
    /// For each record.
    turnings: Array<[T; 6]>, // as Turning
    /// For each wall and then each part: a record, a shift and a turn.
    anchors: Array<[T; 16]>, // as Side
    /// For each anchored constraint, its impulse and moment in the current substep.
    loads: Array<[Vec3; 2]>, // as Load
    /// The sum of those of the substeps before.
    earlier: Array<[Vec3; 2]>, // as Load
    /// For each constraint, the velocity of its belt if it is anchored. Empty without belts.
    belts: Array<[T; 4]>,
    /// For each point on an anchor, the sum of its impulses in those substeps. Empty unless a wall
    /// wants touches.
    summed: Array<[T; 4]>,
}

arguments!(GeneralConstraints<T>);

impl<T: Real> Solver<T> {
    /// For so many constraints of two grains, anchored ones, and points.
    pub(super) fn size_general(&mut self, device: &Device, [pairs, anchored, points]: [usize; 3]) {
        let (Self { model, general, .. }, count) = (self, pairs + anchored);
        let has_laws = usize::from(!model.materials.all_laws().is_empty());
        general.list.open(device, count);
        general.followed.open(device, count);
        general.points.open(device, points);
        general.first_gaps.open(device, points);
        general.curvatures.open(device, points);
        general.laws.open(device, has_laws * count);
        general.torques.open(device, has_laws * points);
        general.spinning_masses.open(device, has_laws * points);
        general.impacts.open(device, usize::from(model.materials.liveliest() > 0.0) * points);
        let has_springs = usize::from(model.materials.any_stretch());
        general.springs.open(device, has_springs * points);
        general.rolled.open(device, has_springs * count);
        general.loads.open(device, anchored);
        general.earlier.open(device, anchored);
        general.belts.open(device, usize::from(model.has_belts()) * count);
        general.summed.open(device, usize::from(model.wants_touches()) * points);
    }

    pub(super) fn set_up_general(
        &mut self,
        device: &Device,
        store: &Store,
        found: &Found,
        solids: &Solids,
    ) {
        let Found { reaches, manifolds, touching, walls, tools, tallies, horizon, .. } = found;
        let (anchored, points) = (manifolds.most_anchored as usize, manifolds.most_points as usize);
        self.size_general(device, [touching.pairs.ends.len(), anchored, points]);
        let Self { model, general, records, .. } = self;
        general.turnings.resize(device, store.slots());
        general.anchors.resize(device, model.walls.len() + model.mechanism.parts.len());
        general.earlier.fill(device, 0..anchored, 0);
        records.turns.resize(device, store.slots());

        let (general, count) = (&*general, manifolds.list.len());
        device.run(
            "start_turning",
            store.slots().max(general.anchors.len()),
            &[store, &*records, general],
        );
        device.run(
            "set_up_general",
            count,
            &[
                store,
                manifolds,
                &touching.pairs,
                walls,
                tools,
                &self.materials,
                general,
                horizon,
                tallies,
                &self.belts,
            ],
        );
        device.run(
            "find_curvatures",
            count,
            &[
                store,
                reaches,
                manifolds,
                walls,
                solids,
                tools,
                &self.materials,
                general,
                horizon,
                tallies,
            ],
        );
        if model.materials.any_stretch() {
            device.run(
                "set_up_springs",
                count,
                &[store, reaches, manifolds, solids, tools, &self.materials, general, tallies],
            );
        }
    }

    /// Before the warm start.
    pub(super) fn weigh_general(&self, device: &Device, law: &Law<T>) {
        let Self { general, records, coupling, .. } = self;
        device.run(
            "weigh_general",
            general.list.len(),
            &[general, records, &coupling.mobilities, law],
        );
    }

    /// That of [`Self::measure_general`].
    pub(super) fn general_grid(&self) -> Grid {
        Grid::reducing(self.general.list.len())
    }

    /// Its blocks' measures come last. With an ending, it also finds the loads on the walls.
    pub(super) fn measure_general(&self, on: Sweeping<T>, ending: Option<&Ending>) {
        let (Sweeping { device, found, law, .. }, grid) = (on, self.general_grid());
        let Self { general, records, coupling, measures, loads, .. } = self;
        coupling.refresh_parts(device, general, self.substeps);
        let first = (measures.len() - grid.blocks) as u32;
        device.run_on(
            "measure_general",
            grid,
            &[general, records, &found.seam, law, &first, measures],
        );
        if let Some(Ending { seconds, .. }) = ending {
            device.run(
                "load_anchors",
                general.loads.len(),
                &[general, &found.walls, seconds, loads],
            );
        }
    }

    /// After the plain contacts' commit.
    pub(super) fn commit_general(
        &self,
        Sweeping { device, store, found, law, .. }: Sweeping<T>,
        ending: &Ending,
    ) {
        let Found { seam, manifolds, touching, tools, .. } = found;
        device.run(
            "remember_general",
            store.owned(),
            &[
                store,
                seam,
                manifolds,
                &touching.pairs,
                tools,
                &self.general,
                &self.records,
                law,
                ending,
            ],
        );
    }
}
