//! Contacts and their forces, from what a checkpoint keeps to start its next step with.

use crate::bed::placement::Placement;
use crate::bed::{Bed, center};
use crate::run::Run;
use scree_core::geometry::Images;
use scree_core::model::Narrow;
use scree_core::plates::PlateState;
use scree_core::shape::{Moving, Obstacle, Placed, Scope, Travel, collide, meet_obstacles};
use scree_core::state::{Other, PartnerKey};
use scree_core::{Error, Result, Vec3};
use scree_formats::checkpoint::{self, Checkpoint};
use scree_formats::results::Point;

/// The state that a checkpoint holds.
pub struct Contacts {
    pub step: u64,
    pub bed: Bed,
    /// By holder and then by partner.
    histories: Vec<Held>,
    /// They keep their own contacts.
    pub plates: Vec<PlateState>,
}

/// A force as a checkpoint keeps it.
struct Held {
    holder: u64,
    partner: PartnerKey,
    /// From the holder's centre, unless the contact is a plain sphere's.
    place: Option<Vec3>,
    force: Vec3,
}

/// A point of contact that carries a force.
#[derive(Clone, Copy, Debug)]
pub struct Contact {
    /// Index into the bed's points.
    pub grain: usize,
    pub partner: Partner,
    pub point: Vec3,
    /// From the grain to its partner.
    pub normal: Vec3,
    /// On the partner, N.
    pub force: Vec3,
    /// m; negative for an overlap.
    pub gap: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Partner {
    Grain(usize),
    /// Index into the bed's walls.
    Wall(usize),
    /// Among the scene's parts.
    Part(usize),
}

impl Contact {
    pub fn normal_force(&self) -> f64 {
        self.force.dot(&self.normal)
    }

    pub fn tangential_force(&self) -> f64 {
        (self.force - self.normal * self.normal_force()).norm()
    }
}

impl Contacts {
    /// From the newest sound checkpoint whose step is `wanted`.
    pub fn of(run: &Run, wanted: impl Fn(u64) -> bool) -> Result<Option<Self>> {
        let checkpoints = checkpoint::list(run.results.folder())?;
        for checkpoint in checkpoints.iter().filter(|checkpoint| wanted(checkpoint.step)) {
            match Self::read(run, checkpoint) {
                Ok(Some(contacts)) => return Ok(Some(contacts)),
                // Damaged, of another version, or just now replaced by the run.
                Ok(None) | Err(Error::BadInput(_)) => {}
                Err(error) => tracing::warn!("{error}"),
            }
        }
        Ok(None)
    }

    fn read(run: &Run, checkpoint: &Checkpoint) -> Result<Option<Self>> {
        let Some(head) = checkpoint.read_head::<serde_json::Value>()? else { return Ok(None) };
        let Some(placement) = Placement::of_checkpoint(run, &head.content) else { return Ok(None) };
        let (mut points, mut histories) = (Vec::new(), Vec::new());
        for (index, part) in head.parts.iter().enumerate() {
            if !checkpoint.part_is_sound(index, part.checksum)? {
                return Ok(None);
            }
            for entry in checkpoint.read_part(index)?.iter() {
                points.push(Point::of(&entry.body, entry.columns));
                let held =
                    |partner, place, force| Held { holder: entry.body.id, partner, place, force };
                let plain = entry.contacts.iter().map(|it| held(it.partner, None, it.force));
                let general =
                    entry.points.iter().map(|it| held(it.partner, Some(it.arm), it.past.force));
                histories.extend(plain.chain(general).filter(|held| held.force != Vec3::zeros()));
            }
        }
        points.sort_unstable_by_key(|point| point.id);
        histories.sort_by_key(|held| (held.holder, held.partner));
        let plates = head.content.pointer("/state/drive/plates").cloned();
        let Ok(plates) = plates.map_or(Ok(Vec::new()), serde_json::from_value) else {
            return Ok(None);
        };
        let bed = Bed::at(run, &placement, points);
        Ok(Some(Self { step: checkpoint.step, bed, histories, plates }))
    }

    /// Leaves out contacts with a grain that left in the last step, or with a wall that is unknown.
    pub fn iter(&self) -> impl Iterator<Item = Contact> {
        let points = &self.bed.points;
        let mut near = Vec::new();
        self.histories.iter().filter_map(move |held @ &Held { holder, partner, force, .. }| {
            let grain = self.bed.index_of(holder)?;
            if let Some(place) = held.place {
                return self.of_shapes(grain, place, held);
            }
            let (here, radius) = (center(&points[grain]), points[grain].radius);
            let (partner, normal, gap) = if let Other::WallToward(normal) = partner.other() {
                self.bed.walls_near(&here, 2.0 * radius, &mut near);
                let facing = |touch: &&scree_core::geometry::WallPoint| touch.normal.dot(&normal);
                let touch = near.iter().min_by(|a, b| facing(a).total_cmp(&facing(b)))?;
                (Partner::Wall(touch.wall), normal.normalize(), touch.distance - radius)
            } else {
                let other = self.bed.index_of(partner.0)?;
                let apart = self.bed.domain.nearest_image(center(&points[other]) - here);
                let gap = apart.norm() - radius - points[other].radius;
                (Partner::Grain(other), apart.normalize(), gap)
            };
            let point = here + normal * (radius + 0.5 * gap);
            Some(Contact { grain, partner, point, normal, force, gap })
        })
    }

    /// Takes the normal and the gap from the pair's point of contact that is nearest to `place`.
    fn of_shapes(&self, grain: usize, place: Vec3, held: &Held) -> Option<Contact> {
        let (bed, other, force) = (&self.bed, held.partner.other(), held.force);
        let (own, margin) = (bed.placed(&bed.points[grain]), 0.3 * bed.points[grain].radius);
        let mut found = Vec::new();
        let mut meet = |partner: Partner, solid: Placed| {
            let mut points = Vec::new();
            collide(&own, &solid, margin, Narrow::Gjk, &mut points);
            found.extend(points.into_iter().map(|point| (partner, point)));
        };
        if let Other::Grain(id) = other {
            let other = bed.index_of(id)?;
            let solid = bed.placed(&bed.points[other]);
            let position =
                own.position + self.bed.domain.nearest_image(solid.position - own.position);
            meet(Partner::Grain(other), Placed { position, ..solid });
        } else if let Other::Part(index) = other {
            let part = bed.parts.iter().find(|part| part.index == index)?;
            let (solid, near) = (part.placed(), own.bounds().grown(margin));
            Images::new(solid.bounds(), bed.domain.period()).visit(&near, |shift| {
                meet(Partner::Part(index), Placed { position: solid.position + shift, ..solid })
            });
        } else if other == Other::Walls {
            let (travel, range) = (Travel::default(), bed.points[grain].radius + margin);
            let mut images = bed.wall_images(&own.position, range);
            images.retain(|(wall, _)| own.shape.cannot_meet(&bed.walls[*wall].shape).is_none());
            let image = |&(wall, shift): &(usize, Vec3)| Obstacle::Wall {
                shape: &bed.walls[wall].shape,
                shift,
                travel,
            };
            let obstacles: Vec<_> = images.iter().map(image).collect();
            let (own, scope) =
                (Moving { placed: own, travel }, Scope { margin, narrow: Narrow::Gjk });
            meet_obstacles(&own, &obstacles, scope, |touch| {
                found.push((Partner::Wall(images[touch.obstacle].0), touch.point))
            });
        }
        let point = own.position + place;
        let off = |at: &Vec3| (at - point).norm_squared();
        let (partner, nearest) =
            found.into_iter().min_by(|a, b| off(&a.1.at).total_cmp(&off(&b.1.at)))?;
        Some(Contact { grain, partner, point, normal: nearest.normal, force, gap: nearest.gap })
    }

    /// As [`Self::iter`], with the points of a pair as one contact.
    pub fn pairs(&self) -> impl Iterator<Item = Contact> {
        let mut points = self.iter().peekable();
        std::iter::from_fn(move || {
            let mut pair = points.next()?;
            let same = |next: &Contact, pair: &Contact| {
                let shaped = self.bed.shape_of(&self.bed.points[pair.grain]).is_some();
                (next.grain, next.partner) == (pair.grain, pair.partner)
                    && (shaped || !matches!(pair.partner, Partner::Wall(_)))
            };
            while let Some(next) = points.next_if(|next| same(next, &pair)) {
                let push = pair.normal * pair.normal_force() + next.normal * next.normal_force();
                pair.normal = push.try_normalize(0.0).unwrap_or(pair.normal);
                pair.force += next.force;
            }
            Some(pair)
        })
    }
}
