//! The general contacts of one step. A constraint is a pair with all of its points.

use super::law::{Law, Real};
use super::{Ending, Solver};
use crate::collision::Solids;
use crate::device::{Array, Device, arguments};
use crate::search::Found;
use crate::store::Store;
use scree_core::Vec3;
use scree_core::backend::{Survey, Trial};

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
    /// For each record.
    turnings: Array<[T; 6]>, // as Turning
    /// For each wall and then each part: a record, a shift and a turn.
    anchors: Array<[T; 16]>, // as Side
    /// For each anchored constraint, its impulse and moment in the current substep.
    loads: Array<[Vec3; 2]>, // as Load
    /// The sum of those of the substeps before.
    earlier: Array<[Vec3; 2]>, // as Load
}

arguments!(GeneralConstraints<T>);

impl<T: Real> Solver<T> {
    pub(super) fn set_up_general(
        &mut self,
        device: &Device,
        store: &Store,
        found: &Found,
        solids: &Solids,
        horizon: f64,
    ) -> Survey {
        let Self { model, general, records, .. } = self;
        let Found { sorted, manifolds, touching, walls, tools, seam, points, .. } = found;
        let count = touching.pairs.ends.len() + found.anchored;
        let has_laws = usize::from(!model.materials.all_laws().is_empty());
        general.list.resize(device, count);
        general.followed.resize(device, count);
        general.points.resize(device, *points);
        general.first_gaps.resize(device, *points);
        general.curvatures.resize(device, *points);
        general.laws.resize(device, has_laws * count);
        general.torques.resize(device, has_laws * points);
        general.spinning_masses.resize(device, has_laws * points);
        general.impacts.resize(device, usize::from(self.bouncy) * points);
        general.turnings.resize(device, records.now.len());
        general.anchors.resize(device, model.walls.len() + model.mechanism.parts.len());
        general.loads.resize(device, found.anchored);
        general.earlier.reset(device, found.anchored, 0);
        records.turns.resize(device, records.now.len());

        let (general, records) = (&*general, &*records);
        let items = records.now.len().max(general.anchors.len());
        device.run("start_turning", items, &[store, sorted, seam, records, general]);
        let parts = device.reduce(
            "set_up_general",
            manifolds.len(),
            &[
                store,
                sorted,
                manifolds,
                &touching.pairs,
                walls,
                tools,
                seam,
                &self.materials,
                general,
                &horizon,
            ],
        );
        device.run(
            "find_curvatures",
            manifolds.len(),
            &[store, sorted, manifolds, walls, solids, tools, general, &horizon],
        );
        self.coupling.sort_general(device, model, (found, general));
        let survey =
            |[overlap, inherited_overlap, impact_rate, centripetal, whirl, springiness]: [f64;
                 6]| {
                Survey {
                    contacts: 0,
                    overlap,
                    inherited_overlap,
                    impact_rate,
                    centripetal,
                    whirl,
                    springiness,
                }
            };
        let counted = Survey { contacts: *points as u64, ..Survey::default() };
        parts.into_iter().map(survey).fold(counted, Survey::and)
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

    pub(super) fn measure_general(&self, device: &Device, law: &Law<T>) -> Trial {
        let Self { general, records, coupling, .. } = self;
        coupling.refresh_parts(device, general, self.substeps);
        let parts = device.reduce("measure_general", general.list.len(), &[general, records, law]);
        let trial = |[overlap, misfit, effort]: [f64; 3]| Trial {
            overlap,
            misfit,
            effort,
            ..Trial::default()
        };
        parts.into_iter().map(trial).fold(Trial::default(), Trial::and)
    }

    /// After the plain contacts' commit.
    pub(super) fn commit_general(
        &self,
        device: &Device,
        store: &Store,
        found: &Found,
        law: &Law<T>,
        ending: &Ending,
    ) {
        let (Self { general, records, loads, .. }, Ending { substep, seconds, .. }) =
            (self, ending);
        let Found { sorted, manifolds, touching, walls, tools, .. } = found;
        device.run(
            "remember_general",
            sorted.len(),
            &[store, sorted, manifolds, &touching.pairs, tools, general, records, law, ending],
        );
        device.run("tumble", store.owned(), &[store, sorted, records, substep, seconds]);
        device.run("load_anchors", found.anchored, &[general, walls, seconds, loads]);
    }
}
