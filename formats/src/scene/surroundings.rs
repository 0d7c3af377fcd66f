//! What the analysis of a stored run needs of its scene.

use super::document::{Node, leaves, number_at};
use super::fields::Item;
use super::plots::{self, Plot};
use super::regions::Regions;
use super::solids::{self, Use};
use super::{faces, grains, materials, motions, posed, walls};
use scree_core::geometry::{Aabb, Region};
use scree_core::model::{Domain, Movement, Wall};
use scree_core::shape::Shape;
use scree_core::{Error, Result, Vec3};
use std::path::Path;
use std::sync::Arc;
use toml::{Table, Value};

/// A resolved scene without its particles, whose files may be long gone.
#[derive(Clone, Debug)]
pub struct Surroundings {
    /// m/s².
    pub gravity: Vec3,
    pub domain: Domain,
    /// An error if a file that they need can no longer be read.
    pub walls: Result<Vec<Wall>>,
    /// Empty if they cannot be read, and `walls` then says why.
    pub movements: Vec<Movement>,
    /// For each kind; none for spheres. An error as for `walls`.
    pub shapes: Result<Vec<Option<Arc<Shape>>>>,
    /// Likewise for each part; none for one that has no shape.
    pub parts: Result<Vec<Option<Arc<Shape>>>>,
    /// The region of each.
    pub inlets: Vec<Region>,
    pub plots: Vec<Plot>,
    scene: Table,
}

impl Surroundings {
    pub fn parse(resolved: &str) -> Result<Self> {
        let document = Node::parse(resolved, "resolved-scene.toml")?;
        let root = Item::root(&document).any_table()?;
        let domain = root.need("domain", "{}")?.any_table()?;
        let corner = |key| domain.need(key, "[0, 0, 0]")?.vector();
        let periodic = domain.need("periodic", "")?.array("three flags", Item::flag)?;
        let here = Path::new("");
        let movements = motions::read(&root, here);
        let materials = movements.clone().and_then(|_| materials::read(&root, here));
        let (regions, inlets) = (Regions::read(&root)?, root.named("inlets")?);
        Ok(Self {
            gravity: root.need("gravity", "[0, 0, -9.81]")?.vector()?,
            domain: Domain { bounds: Aabb { min: corner("min")?, max: corner("max")? }, periodic },
            walls: materials.and_then(|materials| walls::read(&root, &materials, here)),
            movements: movements.unwrap_or_default(),
            shapes: (root.named("particles")?.iter())
                .map(|(_, fields)| grains::shape(fields, here))
                .collect(),
            parts: (root.named("bodies")?.iter())
                .map(|(_, fields)| Ok(solids::read(fields, here, Use::Part)?.map(Arc::new)))
                .collect(),
            inlets: inlets
                .iter()
                .map(|(_, inlet)| faces::region(inlet, &regions, here))
                .collect::<Result<_>>()?,
            plots: plots::read(&root)?,
            scene: resolved.parse().map_err(|error| Error::Failed(format!("{error}")))?,
        })
    }

    /// A wall where it is once each of the motions has run for that many seconds.
    pub fn posed(&self, wall: &Wall, clocks: &[f64]) -> Wall {
        let Some(index) = wall.movement else { return wall.clone() };
        let shape = posed::shape(&wall.shape, &self.movements[index].pose(clocks[index]));
        Wall { shape, movement: None, ..wall.clone() }
    }

    /// The number under a path of keys, if there is one.
    pub fn number(&self, path: &[&str]) -> Option<f64> {
        number_at(&self.scene, path.iter().copied())
    }

    /// Whether the value under a path of keys is `true`.
    pub fn is_set(&self, path: &[&str]) -> bool {
        let top = path.first().and_then(|&key| self.scene.get(key));
        path.iter().skip(1).fold(top, |value, &key| value?.get(key)) == Some(&Value::Boolean(true))
    }

    /// That of a kind's material, kg/m³.
    pub fn density(&self, kind: &str) -> Option<f64> {
        let material = self.scene.get("particles")?.get(kind)?.get("material")?.as_str()?;
        self.number(&["materials", material, "density"])
    }

    /// Whether the scene has anything under a key of its top level.
    pub fn has(&self, key: &str) -> bool {
        self.scene.contains_key(key)
    }

    /// The first kind whose grains are not spheres.
    pub fn shaped_kind(&self) -> Option<&str> {
        let kinds = self.scene.get("particles")?.as_table()?;
        let shaped =
            |kind: &Value| kind.get("shape").is_some_and(|it| it.as_str() != Some("sphere"));
        kinds.iter().find(|(_, kind)| shaped(kind)).map(|(name, _)| name.as_str())
    }

    /// Whether the thing of this name is on in a stage.
    pub fn is_on(&self, name: &str, stage: usize) -> bool {
        let without = self.stage(stage).and_then(|stage| stage.get("without")?.as_array());
        !without.into_iter().flatten().any(|off| off.as_str() == Some(name))
    }

    /// Whether a stage waits for bodies to leave.
    pub fn awaits_removal(&self, stage: usize) -> bool {
        let until = |key| self.stage(stage).and_then(|it| it.get("until")?.get(key)).is_some();
        let outlets = self.scene.get("outlets").and_then(Value::as_table);
        let drains = outlets.is_some_and(|all| all.keys().any(|name| self.is_on(name, stage)));
        until("removed") || drains && (until("day") || until("days"))
    }

    fn stage(&self, stage: usize) -> Option<&Value> {
        self.scene.get("stages")?.get(stage)
    }

    /// Every dotted key with its value as TOML, to tell the runs of a sweep apart.
    pub fn keys(&self) -> Vec<(String, String)> {
        let mut all = Vec::new();
        for (key, value) in &self.scene {
            leaves(key.clone(), value, &mut |key, leaf| all.push((key, leaf.to_string())));
        }
        all
    }
}
