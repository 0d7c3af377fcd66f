//! Filling regions with a count of bodies.
//!
//! Each class of sizes, largest first, takes a random choice of the free sites of its own lattice.
//! All classes share one slab at the bottom of the region, which grows until they fit. The ranks
//! each look at a slice of it, and the outcome does not depend on how many they are.
//! A region with shaped grains or a distribution of sizes is filled by [`scatter`] instead.

mod draw;
mod filling;
mod heap;
mod scatter;
mod sites;
#[cfg(test)]
mod tests;

use crate::obstacles::Obstacles;
use crate::sphere_grid::{Sphere, SphereGrid};
use crate::{periodic, random};
use filling::{Class, Filling};
use scree_core::geometry::{Aabb, Region};
use scree_core::model::{Filter, Kind, Placement};
use scree_core::plates::PlateObstacles;
use scree_core::{Comm, Error, Grain, Model, Result, Vec3};
use sites::{Lattice, LatticeSite};

/// A lattice's pitch in diameters, and its share of vacancies, which break up the layers as they
/// land. The first settles with as little order as a poured bed; the others are for want of room.
type Looseness = (f64, f64);
const LOOSENESS: [Looseness; 3] = [(1.06, 0.08), (1.02, 0.08), (1.0 + 1e-12, 0.0)];

/// Radii within this ratio share a lattice, which packs them closer than two lattices would.
const ALIKE: f64 = 1.15;

/// No lattice is filled to more than this share of its volume.
const DENSEST: f64 = 0.53;

/// Fewer bodies than this are ordered by their walls, however they start.
const BULK: u64 = 500;

/// The sites of each class, or the share of its sites that the first class to run short found.
type Attempt = std::result::Result<Vec<Vec<LatticeSite>>, f64>;

/// Adds this rank's share of all fills to `bodies`, its share of the listed ones. Collective.
pub fn fill(model: &Model, comm: &dyn Comm, bodies: &mut Vec<Grain>) -> Result<()> {
    let Some(stage) = model.stages.first() else { return Ok(()) };
    let parts: Vec<_> = model.mechanism.parts.iter().map(|part| part.start).collect();
    let poses: Vec<_> = model.movements.iter().map(|movement| movement.pose(0.0)).collect();
    let plates = &PlateObstacles::at_rest(model);
    for (index, (region, classes)) in regions(model)?.into_iter().enumerate() {
        let pull = model.pull_in(&region.bounds());
        let filling = Filling {
            model,
            comm,
            region,
            obstacles: Obstacles { model, stage, poses: &poses, parts: &parts, plates },
            bounds: periodic::clip(&model.domain, &region.bounds()),
            earlier: bodies,
            pull,
            vertical: if pull == Vec3::zeros() { 2 } else { pull.iamax() },
            seed: random::branch(model.seed, [0, index as u64, 0]),
        };
        let mut kinds = classes.iter().flat_map(|class| &class.kinds).map(|&at| &model.kinds[at]);
        if kinds.any(|kind| kind.shape.is_some() || kind.sizes.is_some()) {
            let all = filling.scatter(&classes)?;
            bodies.extend(all.into_iter().skip(comm.rank()).step_by(comm.size()));
            continue;
        }
        let sites = filling.place(&classes).ok_or_else(|| filling.too_small(&classes))?;
        for (class, sites) in classes.iter().zip(sites) {
            let (first, sites) = draw::line_up(comm, sites);
            let members = class.kinds.iter().flat_map(|&index| {
                let kind = &model.kinds[index];
                (kind.first_id..kind.id_end()).map(move |id| (id, index as u32, kind))
            });
            bodies.extend(members.skip(first).zip(sites).map(|((id, index, kind), site)| {
                let position = periodic::wrap(&model.domain, site.center);
                Grain::sphere(
                    id,
                    index,
                    position,
                    kind.radius.unwrap_or(class.radius),
                    kind.density,
                )
            }));
        }
    }
    Ok(())
}

/// The regions to fill, in the scene's order, each with its classes from the largest down.
fn regions(model: &Model) -> Result<Vec<(&Region, Vec<Class>)>> {
    let mut regions: Vec<(&Region, Vec<Class>)> = Vec::new();
    for (index, kind) in model.kinds.iter().enumerate() {
        let Placement::Fill { count: count @ 1.., region } = &kind.placement else { continue };
        let radius = kind.radius.ok_or_else(|| kind.origin.error("a fill needs a `radius`"))?;
        let class = Class { radius, kinds: vec![index], count: *count };
        match regions.iter_mut().find(|(known, _)| *known == region) {
            Some((_, classes)) => classes.push(class),
            None => regions.push((region, vec![class])),
        }
    }
    for (_, classes) in &mut regions {
        classes.sort_by(|a, b| b.radius.total_cmp(&a.radius));
        classes.dedup_by(|smaller, larger| {
            let alike = larger.radius <= ALIKE * smaller.radius;
            if alike {
                larger.kinds.append(&mut smaller.kinds);
                larger.count += smaller.count;
            }
            alike
        });
    }
    Ok(regions)
}

fn solid_volume(classes: &[Class]) -> f64 {
    let volume = |class: &Class| class.count as f64 * class.radius.powi(3);
    4.0 / 3.0 * std::f64::consts::PI * classes.iter().map(volume).sum::<f64>()
}

impl Filling<'_> {
    fn place(&self, classes: &[Class]) -> Option<Vec<Vec<LatticeSite>>> {
        let size = self.bounds.size();
        if self.bounds.is_empty() || size.product() < solid_volume(classes) {
            return None;
        }
        let height = size[self.vertical];
        let mut depth = match self.pull[self.vertical] {
            0.0 => height,
            _ => solid_volume(classes) / (DENSEST * size.product()) * height,
        };
        depth = depth.max(2.01 * classes[0].radius);
        while depth < height {
            match self.attempt(classes, depth, LOOSENESS[0]) {
                Ok(sites) => return Some(sites),
                // A lone class takes the lowest sites, so for it too deep a slab does no harm.
                Err(found) if classes.len() == 1 => depth *= (1.05 / found).min(2.0),
                Err(found) => depth *= found.powf(-0.3).clamp(1.05, 1.3),
            }
        }
        let mut attempts = LOOSENESS.into_iter().map(|loose| self.attempt(classes, height, loose));
        let sites = attempts.find_map(Attempt::ok)?;
        if let ([class], 0) = (classes, attempts.len())
            && class.count >= BULK
        {
            tracing::warn!(
                "{}: the region is so full that its particles start in close layers, and may \
                 settle more ordered than a poured bed; make it a sixth taller",
                self.model.kinds[class.kinds[0]].origin
            );
        }
        Some(sites)
    }

    /// The bottom of the bounds, to this depth.
    fn slab(&self, depth: f64) -> Aabb {
        let mut slab = self.bounds;
        if depth < self.bounds.size()[self.vertical] {
            match self.pull[self.vertical] < 0.0 {
                true => slab.max[self.vertical] = slab.min[self.vertical] + depth,
                false => slab.min[self.vertical] = slab.max[self.vertical] - depth,
            }
        }
        slab
    }

    fn attempt(&self, classes: &[Class], depth: f64, (pitch, vacancies): Looseness) -> Attempt {
        let pull = self.pull[self.vertical];
        let slab = self.slab(depth);
        let mut chosen: Vec<Vec<LatticeSite>> = Vec::new();
        for (index, class) in classes.iter().enumerate() {
            let placed = classes.iter().zip(&chosen).flat_map(|(class, sites)| {
                sites.iter().map(|site| Sphere { center: site.center, radius: class.radius })
            });
            let spheres = self.earlier.iter().map(Sphere::from).chain(placed);
            let grid = self.grid_in_slice(&slab, class.radius, spheres);
            let lattice = Lattice {
                bounds: slab,
                vertical: self.vertical,
                diameter: 2.0 * class.radius,
                pitch: 2.0 * class.radius * pitch,
                // Mixed sizes break up each other's layers.
                vacancies: if classes.len() == 1 { vacancies } else { 0.0 },
                seed: random::branch(self.seed, [index as u64, 0, 0]),
            };
            let sites = self.free_sites(lattice, class, &grid)?;
            let lowest_first = classes.len() == 1 && pull != 0.0;
            chosen.push(draw::least(self.comm, sites, class.count, |site| {
                let height = (site.center[self.vertical] - slab.center()[self.vertical])
                    * -pull.signum()
                    + 0.5 * depth;
                // In whole diameters, so that a part-filled top layer is spread out.
                let layer = if lowest_first { (height / lattice.diameter) as u64 } else { 0 };
                u128::from(layer) << 64 | u128::from(site.key)
            }));
        }
        Ok(chosen)
    }

    /// This rank's share of at least enough sites for `class`, or the share of them there is.
    fn free_sites(
        &self,
        tightest: Lattice,
        class: &Class,
        grid: &SphereGrid,
    ) -> std::result::Result<Vec<LatticeSite>, f64> {
        // A few bodies in a vast region get a coarse lattice, so that the work follows the count.
        let count = class.count as f64;
        let mut lattice = tightest;
        while lattice.capacity() > 16.0 * count + 1e4 {
            lattice.pitch *= 1.25;
        }
        let (obstacles, region) = (&self.obstacles, self.region);
        // The class's kinds share its sites, which keep clear of whatever any of them meets.
        let filters = class.kinds.iter().map(|&kind| self.model.kinds[kind].filter);
        let shared = |a: Filter, b: Filter| Filter {
            groups: a.groups & b.groups,
            ignores: a.ignores & b.ignores,
        };
        let filter = filters.reduce(shared).unwrap_or_default();
        loop {
            let sites = lattice.sites(self.slice(&lattice.bounds, self.comm.rank()), |&center| {
                let sphere = Sphere { center, radius: class.radius };
                obstacles.spare(&sphere, &filter, region) && !grid.overlaps(&sphere)
            });
            let mut found = [sites.len() as u64];
            self.comm.sum_counts(&mut found);
            if found[0] >= class.count {
                return Ok(sites);
            }
            if lattice.pitch == tightest.pitch || lattice.capacity() > 100.0 * count + 1e6 {
                return Err(found[0] as f64 / count);
            }
            lattice.pitch = tightest.pitch.max(lattice.pitch / 1.6);
        }
    }

    /// A rank's part of `slab`, along its longest axis.
    fn slice(&self, slab: &Aabb, rank: usize) -> (usize, std::ops::Range<f64>) {
        let axis = slab.size().imax();
        let cut =
            |k: usize| slab.min[axis] + slab.size()[axis] * k as f64 / self.comm.size() as f64;
        (axis, cut(rank)..cut(rank + 1))
    }

    /// All ranks' `spheres`, and their images, that a site of this rank's slice could overlap.
    fn grid_in_slice(
        &self,
        slab: &Aabb,
        radius: f64,
        spheres: impl Iterator<Item = Sphere>,
    ) -> SphereGrid {
        let slices: Vec<_> = (0..self.comm.size()).map(|rank| self.slice(slab, rank).1).collect();
        let (axis, shifts) = (slab.size().imax(), periodic::shifts(&self.model.domain));
        let mut outgoing = vec![Vec::new(); slices.len()];
        for sphere in spheres {
            let reach = 1.001 * (sphere.radius + radius);
            let images = shifts.iter().map(|shift| sphere.center + shift);
            for center in images.filter(|center| slab.grown(reach).contains(center)) {
                let first = slices.partition_point(|slice| slice.end < center[axis] - reach);
                let end = slices.partition_point(|slice| slice.start <= center[axis] + reach);
                for message in &mut outgoing[first..end] {
                    message.extend_from_slice(bytemuck::bytes_of(&Sphere { center, ..sphere }));
                }
            }
        }
        let incoming = self.comm.all_to_all(outgoing);
        let records = incoming.iter().flat_map(|message| message.chunks(size_of::<Sphere>()));
        records.map(bytemuck::pod_read_unaligned).collect()
    }

    /// Finds by bisection how many of this mix would have fitted.
    fn too_small(&self, classes: &[Class]) -> Error {
        let asked: u64 = classes.iter().map(|class| class.count).sum();
        let fits = |total: u64| {
            let scaled = |class: &Class| {
                let count = u128::from(class.count) * u128::from(total) / u128::from(asked);
                Class { count: (count as u64).max(1), ..class.clone() }
            };
            let classes: Vec<Class> = classes.iter().map(scaled).collect();
            let size = self.bounds.size();
            !self.bounds.is_empty()
                && size.product() >= solid_volume(&classes)
                && self.attempt(&classes, size[self.vertical], LOOSENESS[2]).is_ok()
        };
        let (mut enough, mut too_many) = (0, asked);
        while too_many - enough > 1 + enough / 200 {
            let middle = enough + (too_many - enough) / 2;
            if fits(middle) { enough = middle } else { too_many = middle }
        }
        self.refusal(classes, format!("about {enough}"))
    }

    /// `enough` says how many fit.
    fn refusal(&self, classes: &[Class], enough: String) -> Error {
        let asked: u64 = classes.iter().map(|class| class.count).sum();
        let mut indices: Vec<usize> = classes.iter().flat_map(|c| c.kinds.clone()).collect();
        indices.sort_unstable();
        let kinds: Vec<&Kind> = indices.iter().map(|&index| &self.model.kinds[index]).collect();
        let names: Vec<String> = kinds.iter().map(|kind| format!("`{}`", kind.name)).collect();
        kinds[0].origin.error(format_args!(
            "the region is too small for {asked} particles of {}: {enough} fit, clear of the \
             walls and of other particles; a fill starts loose, so give it a region nearly twice as \
             tall as the settled bed, or lower the count",
            names.join(" and ")
        ))
    }
}
