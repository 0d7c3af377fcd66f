//! `[bed]`: the bodies of an earlier run, from its newest checkpoint.

use super::fields::Fields;
use super::surroundings::Surroundings;
use crate::Folder;
use crate::checkpoint::{self, Checkpoint, Head};
use crate::results::Results;
use crate::text::quoted;
use scree_core::model::{Columns, Kind, StoredBed};
use scree_core::record::Totals;
use scree_core::shape::Shape;
use scree_core::state::{Entry, Other, PointHistory, QueuedGrain};
use scree_core::{Grain, Result, Snapshot, Vec3};
use serde::Deserialize;
use std::path::Path;
use xxhash_rust::xxh3::Xxh3;

/// As much of a checkpoint's head as is needed here.
#[derive(Debug, Deserialize)]
struct Content {
    state: State,
}

#[derive(Debug, Deserialize)]
struct State {
    totals: Totals,
    flow: Flow,
    #[serde(flatten)]
    rest: serde_json::Value,
}

#[derive(Debug, Deserialize)]
struct Flow {
    next_id: u64,
    queues: Vec<Queue>,
    #[serde(default)]
    unrouted: Vec<serde::de::IgnoredAny>,
}

#[derive(Debug, Deserialize)]
struct Queue {
    returned: Vec<QueuedGrain>,
}

#[derive(Debug)]
pub(super) struct Bed {
    folder: Folder,
    checkpoint: Checkpoint,
    head: Head<Content>,
    /// Those of the earlier run.
    pub kind_names: Vec<String>,
    /// That run's scene.
    scene: String,
    /// For each of its kinds, this scene's kind and its index, once they are known.
    kinds: Vec<Option<(u32, Kind)>>,
    /// For each of that run's parts, the index of this scene's of the same name.
    parts: Vec<Option<usize>>,
    /// For each of this scene's inlets, the grains that wait there, with that run's kinds.
    pub queues: Vec<Vec<QueuedGrain>>,
    /// Those of their columns.
    columns: Columns,
}

impl Bed {
    pub(super) fn read(root: &Fields, scene_folder: &Path) -> Result<Option<Self>> {
        let Some(item) = root.get("bed") else { return Ok(None) };
        let fields = item.table(&["from"])?;
        let item = fields.need("from", "\"runs/filled\"")?;
        let path = scene_folder.join(item.text()?);
        let unfit = |fault: &str| {
            item.error(format!(
                "names {}, which {fault}; give the folder of a run, with its checkpoints, from \
                 the scene's folder",
                quoted(&path.display().to_string())
            ))
        };
        let folder = Folder::new(&path).ok().filter(|folder| folder.index().is_file());
        let folder = folder.ok_or_else(|| unfit("holds no results"))?;
        let newest = checkpoint::list(&folder)?.into_iter().next();
        let checkpoint = newest.ok_or_else(|| unfit("has no checkpoint"))?;
        let damaged = || unfit("has a damaged checkpoint, until `scree run --resume` mends it");
        let mut head = checkpoint.read_head::<Content>()?.ok_or_else(damaged)?;
        if !head.content.state.flow.unrouted.is_empty() {
            return Err(unfit(
                "has particles that wait for a route, until it is resumed for a step",
            ));
        }
        let mut digest = Xxh3::new();
        for (index, part) in head.parts.iter().enumerate() {
            if !checkpoint.part_is_sound(index, part.checksum)? {
                return Err(damaged());
            }
            digest.update(&part.checksum.to_le_bytes());
        }
        fields.table.digest.replace(Some(digest.digest128()));
        fields.spell(
            "from",
            std::path::absolute(&path).unwrap_or(path.clone()).display().to_string(),
        );
        let results = Results::open(&folder)?;
        let (kind_names, scene) = (results.names().kinds.clone(), results.scene().into());
        let own = root.named("bodies")?;
        let namesake = |name: &String| own.iter().position(|(own, _)| own == name);
        let parts = results.names().parts.iter().map(namesake).collect();
        let inlets = root.named("inlets")?;
        let mut queues = vec![Vec::new(); inlets.len()];
        for (name, old) in results.names().inlets.iter().zip(&mut head.content.state.flow.queues) {
            let namesake = inlets.iter().position(|(own, _)| own == name);
            match (namesake.or((inlets.len() == 1).then_some(0)), old.returned.len()) {
                (Some(inlet), _) => queues[inlet].append(&mut old.returned),
                (None, 0) => {}
                (None, count) => tracing::warn!(
                    "{}: {count} particles were waiting at inlet {}, and are left behind; give this \
                     scene an inlet of that name to keep them",
                    path.display(),
                    quoted(name)
                ),
            }
        }
        let added = results.names().carried().iter().map(String::as_str).chain(Columns::FORCE);
        let (columns, kinds) = (Columns::default().and(&added.collect::<Vec<_>>()), Vec::new());
        Ok(Some(Self {
            folder,
            checkpoint,
            head,
            kind_names,
            scene,
            kinds,
            parts,
            queues,
            columns,
        }))
    }

    /// Whether the bodies of one of its kinds had this shape, at any size.
    pub(super) fn had_shape(&self, kind: usize, shape: Option<&Shape>) -> Result<bool> {
        let build = |shape: &Shape| {
            let radius = shape.radius;
            let sizes = [shape.volume / radius.powi(3), shape.thickness / radius];
            shape.inertia.iter().map(|part| part / radius.powi(2)).chain(sizes).collect::<Vec<_>>()
        };
        let earlier = Surroundings::parse(&self.scene)?.shapes?;
        Ok(match (earlier.get(kind).and_then(Option::as_deref).map(build), shape.map(build)) {
            (Some(was), Some(is)) => was.iter().zip(is).all(|(a, b)| (a - b).abs() < 1e-9),
            (was, is) => was.is_none() && is.is_none(),
        })
    }

    /// The grains as they were stored, a few at a time, but for their true residence.
    pub(super) fn visit_stored(&self, mut each: impl FnMut(Snapshot)) -> Result<()> {
        const SLICE: u64 = 1 << 16;
        let Totals { time, day, .. } = self.head.content.state.totals;
        for (index, part) in self.head.parts.iter().enumerate() {
            for start in (0..part.bodies).step_by(SLICE as usize) {
                let mut slice =
                    self.checkpoint.read_slice(index, start..part.bodies.min(start + SLICE))?;
                let width = slice.width().max(1);
                slice.columns.chunks_mut(width).for_each(|values| Columns::age(values, time, day));
                each(slice);
            }
        }
        Ok(())
    }

    /// Every kind that has bodies in the bed is among `kinds`.
    pub(super) fn with_kinds(self, kinds: &[Kind]) -> Self {
        let namesake = |name: &String| {
            let found = (0..).zip(kinds).find(|(_, kind)| kind.name == *name);
            found.map(|(index, kind)| (index, kind.clone()))
        };
        Self { kinds: self.kind_names.iter().map(namesake).collect(), ..self }
    }
}

impl StoredBed for Bed {
    fn folder(&self) -> &Path {
        self.folder.path()
    }

    fn state(&self) -> String {
        self.head.content.state.rest.to_string()
    }

    fn next_id(&self) -> u64 {
        self.head.content.state.flow.next_id
    }

    fn day(&self) -> f64 {
        self.head.content.state.totals.day
    }

    fn drawn(&self) -> u64 {
        let State { totals, rest, .. } = &self.head.content.state;
        totals.removed.saturating_sub(rest["replays"]["removed"].as_u64().unwrap_or(0))
    }

    fn waiting(&self, inlet: usize) -> (Snapshot, Vec<f64>) {
        let mut ready = Vec::new();
        let mut all = Snapshot { names: self.columns.names(), ..Snapshot::default() };
        for grain in &self.queues[inlet] {
            let (Some(id), Some(Some((index, kind)))) =
                (grain.id, self.kinds.get(grain.kind as usize))
            else {
                continue;
            };
            let new = kind.body(id, *index, Vec3::zeros(), grain.radius);
            let body = Grain { passes: grain.passes, orientation: grain.orientation, ..new };
            // It lacks the force's columns unless a program has applied one.
            let mut columns = grain.columns.clone();
            columns.resize(all.names.len(), 0.0);
            all.push(Entry::new(body, &columns));
            ready.push(grain.ready);
        }
        (all, ready)
    }

    fn visit(&self, each: &mut dyn FnMut(Snapshot)) -> Result<()> {
        let renumbered = |point: &PointHistory| match point.partner.other() {
            Other::Part(part) => Some(PointHistory {
                partner: Other::Part((*self.parts.get(part)?)?).key(),
                ..*point
            }),
            _ => Some(*point),
        };
        self.visit_stored(|stored| {
            let mut taken = Snapshot { names: stored.names.clone(), ..Snapshot::default() };
            for entry @ Entry { body, .. } in stored.iter() {
                if let Some(Some((index, kind))) = self.kinds.get(body.kind as usize) {
                    let Grain { kind, mass, .. } =
                        kind.body(body.id, *index, body.position, body.radius);
                    let points: Vec<_> = entry.points.iter().filter_map(renumbered).collect();
                    taken.push(Entry {
                        body: Grain { kind, mass, ..body },
                        points: &points,
                        ..entry
                    });
                }
            }
            each(taken);
        })
    }
}
