//! The mechanism on the device through the substeps of one step, and the grains' loads on it.

use super::general::GeneralConstraints;
use crate::device::{Array, Device, Grid, arguments};
use crate::search::Found;
use scree_core::backend::SubstepLaw;
use scree_core::contact::law::Substep;
use scree_core::mechanism::{Bound, Coordinate, Rig, RigPart, RigPoint, Row, Unknown, Window};
use scree_core::{Comm, Model};

/// So many general constraints' loads are summed by one thread.
const CHUNK: usize = 64;

#[derive(Default)]
#[repr(C)]
#[doc(alias = "Rig")]
pub(super) struct Arrays {
    parts: Array<RigPart>,
    columns: Array<[f64; 6]>, // as Load
    speeds: Array<f64>,
    coordinates: Array<Coordinate>,
    rows: Array<Row>,
    weights: Array<f64>,
    points: Array<RigPoint>,
    bounds: Array<Bound>,
    windows: Array<Window>,
    window_of: Array<u32>,
    /// Room for the speeds as they were, if there are windows.
    spare: Array<f64>,
    /// Room for conjugate gradients: for each bound, and for each speed.
    unknowns: Array<Unknown>,
    moved: Array<f64>,
    /// The points tier by tier, and where each tier starts.
    order: Array<u32>,
    tiers: Array<u32>,
    law: Substep<f64>, // flattened
}

#[derive(Default)]
#[repr(C)]
pub(super) struct PartLoads {
    /// The anchored general constraints that are with parts, part by part.
    members: Array<u32>,
    /// Where each chunk starts among those, and where each part does among the chunks.
    chunk_starts: Array<u32>,
    part_starts: Array<u32>,
    of_chunk: Array<[f64; 6]>, // as Load
    /// For each part, this rank's load after the last pass, and the change that the pass made.
    /// Empty unless a grain on some rank is near a part.
    last: Array<[f64; 6]>, // as Load
    changes: Array<[f64; 6]>,  // as Load
}

arguments!(Arrays, PartLoads);

#[derive(Default)]
pub(crate) struct Coupling {
    pub(super) arrays: Arrays,
    pub(super) part_loads: PartLoads,
    /// For each part, as long as `part_loads.changes`.
    pub(super) mobilities: Array<[[f64; 6]; 6]>,
    /// For each anchored constraint, its anchor and the number of its points.
    anchored: Array<[u32; 2]>,
    /// See [`scree_core::backend::Contacts::count_on_parts`]. They are counted as on the CPU.
    pub counts: Vec<u64>,
    /// As it was last read back.
    rig: Rig,
}

impl Coupling {
    /// After a search. The last mechanism is forgotten.
    pub(super) fn sort_general<T>(
        &mut self,
        device: &Device,
        model: &Model,
        (found, general): (&Found, &GeneralConstraints<T>),
    ) {
        let (walls, parts) = (model.walls.len(), model.mechanism.parts.len());
        if parts == 0 {
            return;
        }
        self.anchored
            .resize(device, if found.tools.len() > 0 { found.tally.anchored as usize } else { 0 });
        device.run("pack_anchored", self.anchored.len(), &[general, &self.anchored]);
        let all_spheres = model.kinds.iter().all(|kind| kind.shape.is_none());
        let mut of_part = vec![Vec::new(); parts];
        self.counts = vec![0; parts];
        for (constraint, [anchor, points]) in (0..).zip(self.anchored.to_vec(device)) {
            if let Some(part) = (anchor as usize).checked_sub(walls) {
                of_part[part].push(constraint);
                self.counts[part] += (2 * u64::from(points)).saturating_sub(all_spheres.into());
            }
        }
        let chunks = of_part.iter().flat_map(|general: &Vec<u32>| general.chunks(CHUNK));
        let part_loads = &mut self.part_loads;
        part_loads.members.assign(device, &of_part.concat());
        part_loads.chunk_starts.assign(device, &starts(chunks.map(<[u32]>::len)));
        part_loads
            .part_starts
            .assign(device, &starts(of_part.iter().map(|it| it.len().div_ceil(CHUNK))));
        part_loads.of_chunk.resize(device, part_loads.chunk_starts.len().saturating_sub(1));
        self.couple(device, Rig::default());
    }

    /// See [`scree_core::Backend::couple`].
    pub fn couple(&mut self, device: &Device, rig: Rig) {
        let arrays = &mut self.arrays;
        arrays.parts.assign(device, &rig.parts);
        arrays.columns.assign(device, bytemuck::cast_slice(&rig.columns));
        arrays.speeds.assign(device, &rig.speeds);
        arrays.coordinates.assign(device, &rig.coordinates);
        arrays.rows.assign(device, &rig.rows);
        arrays.weights.assign(device, &rig.weights);
        arrays.points.assign(device, &rig.points);
        arrays.bounds.assign(device, &rig.bounds);
        arrays.windows.assign(device, &rig.windows.list);
        arrays.window_of.assign(device, &rig.windows.of_speed);
        arrays.spare.resize(device, rig.windows.of_speed.len());
        arrays.unknowns.resize(device, rig.bounds.len());
        arrays.moved.resize(device, rig.speeds.len());
        let tiers = tiers(&rig);
        arrays.order.assign(device, &tiers.concat());
        arrays.tiers.assign(device, &starts(tiers.iter().map(Vec::len)));

        let felt = if rig.feels_grains() { rig.parts() } else { 0 };
        let mobilities: Vec<_> = (0..felt).map(|part| rig.split_mobility(part).into()).collect();
        self.mobilities.assign(device, &mobilities);
        self.part_loads.last.reset(device, felt, 0);
        self.part_loads.changes.reset(device, felt, 0);
        self.rig = rig;
    }

    pub(super) fn parts(&self) -> usize {
        self.rig.parts()
    }

    /// Before the sweeps of a step.
    pub fn set_law(&mut self, law: &SubstepLaw) {
        self.arrays.law = Substep::new(law);
    }

    /// Whether each pass needs [`Self::share`].
    pub(super) fn is_shared(&self, comm: &dyn Comm) -> bool {
        self.rig.feels_grains() && comm.size() > 1
    }

    /// Makes the changes of the parts' loads those of all ranks.
    pub(super) fn share(&mut self, device: &Device, comm: &dyn Comm) {
        let mut changes = self.part_loads.changes.read(device, 0..self.rig.parts());
        comm.sum(changes.as_flattened_mut());
        self.part_loads.changes.write(device, 0, &changes);
    }

    pub(super) fn refresh_parts<T>(
        &self,
        device: &Device,
        general: &GeneralConstraints<T>,
        substeps: u32,
    ) {
        let grid = Grid { blocks: self.rig.feels_grains().into(), ..Grid::over(self.rig.parts()) };
        let number = substeps.saturating_sub(1);
        device.run_on("refresh_parts", grid, &[general, &self.arrays, &self.part_loads, &number]);
    }

    /// Brings the mechanism after so many substeps to the host, within the wait of `meanwhile`.
    pub(super) fn read_back<V>(
        &mut self,
        device: &Device,
        substeps: u32,
        meanwhile: impl FnOnce() -> V,
    ) -> V {
        let (rig, Arrays { parts, speeds, coordinates, rows, points, bounds, .. }) =
            (&mut self.rig, &self.arrays);
        let (parts, speeds) = (parts.request_all(device), speeds.request_all(device));
        let (coordinates, rows) = (coordinates.request_all(device), rows.request_all(device));
        let (points, bounds) = (points.request_all(device), bounds.request_all(device));
        let result = meanwhile();
        rig.substep = substeps.saturating_sub(1);
        (rig.parts, rig.speeds, rig.coordinates) =
            (parts.take(), speeds.take(), coordinates.take());
        (rig.rows, rig.points, rig.bounds) = (rows.take(), points.take(), bounds.take());
        result
    }

    /// Pushes the rig as it was last read back.
    pub(super) fn push(&mut self, device: &Device, impulses: &[[f64; 6]], bounds: &[f64]) {
        self.rig.push(impulses);
        if !bounds.is_empty() {
            self.rig.set_bound_impulses(bounds);
            self.arrays.rows.write(device, 0, &self.rig.rows);
        }
        self.arrays.parts.write(device, 0, &self.rig.parts);
        self.arrays.speeds.write(device, 0, &self.rig.speeds);
    }

    /// As of the last measure.
    pub fn rig(&self) -> &Rig {
        &self.rig
    }
}

/// Where each of some runs starts, and then where the last ends.
fn starts(lengths: impl Iterator<Item = usize>) -> Vec<u32> {
    let mut starts = vec![0];
    lengths.for_each(|length| starts.push(starts[starts.len() - 1] + length as u32));
    starts
}

/// Groups of points that share no speed. Swept in turn, they give what the rig's own order does.
/// With windows there is one tier, for one thread.
fn tiers(rig: &Rig) -> Vec<Vec<u32>> {
    if !rig.windows.is_empty() {
        return vec![rig.visits().map(|index| index as u32).collect()];
    }
    let (mut tiers, mut busy) = (Vec::<Vec<u32>>::new(), vec![0; rig.speeds.len()]);
    for index in rig.visits() {
        let point = &rig.points[index];
        let speeds =
            || rig.rows[point.rows()].iter().flat_map(|row| row.spans).flat_map(|it| it.range());
        let tier = speeds().map(|speed| busy[speed]).max().unwrap_or(0);
        speeds().for_each(|speed| busy[speed] = tier + 1);
        tiers.resize(tiers.len().max(tier + 1), Vec::new());
        tiers[tier].push(index as u32);
    }
    tiers
}
