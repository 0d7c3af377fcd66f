//! Routes that a program chooses.

use super::span::LONGEST;
use super::{Event, Simulation};
use scree_core::model::Kind;
use scree_core::{Error, Model, record};
use scree_simulation::Choice;

/// Where a particle goes that has left through an outlet.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Route {
    inlet: Option<String>,
    replacement: Option<String>,
    days: f64,
}

impl Route {
    /// To the inlet of this name.
    pub fn to(inlet: impl Into<String>) -> Self {
        Self { inlet: Some(inlet.into()), ..Self::discard() }
    }

    /// Out of the scene for good.
    pub fn discard() -> Self {
        Self { inlet: None, replacement: None, days: 0.0 }
    }

    /// Discards the particle, and sends a fresh one of this kind to the inlet in its place.
    pub fn replace(self, kind: impl Into<String>) -> Self {
        Self { replacement: Some(kind.into()), ..self }
    }

    /// Keeps it outside for this many reactor days.
    pub fn wait(self, days: f64) -> Self {
        Self { days, ..self }
    }

    fn choice(&self, model: &Model) -> Result<Choice, String> {
        let inlet = |name: &String| {
            let found = model.inlets.iter().position(|inlet| inlet.name == *name);
            found.ok_or_else(|| format!("the scene has no inlet named `{name}`"))
        };
        let kind = |name: &String| match model.kinds.iter().position(|kind| kind.name == *name) {
            Some(index) if can_be_fed(model, &model.kinds[index]) => Ok(index),
            Some(_) => Err(format!(
                "`{name}` needs a size within those of the particles that the scene places or feeds"
            )),
            None => Err(format!("the scene has no kind named `{name}`")),
        };
        let (to, replace) = (self.inlet.as_ref().map(inlet), self.replacement.as_ref().map(kind));
        let choice = Choice { to: to.transpose()?, replace: replace.transpose()?, wait: self.days };
        if !(0.0..=LONGEST).contains(&self.days) {
            Err(format!("it cannot wait for {} days; give a finite time, 0 or more", self.days))
        } else if choice.to.is_none() && choice != Choice::default() {
            Err("a replacement or a wait needs an inlet".into())
        } else if self.days > 0.0 && model.fuel.pebbles_per_day.is_none() {
            Err("a wait counts in reactor days; set `fuel.pebbles_per_day`".into())
        } else {
            Ok(choice)
        }
    }
}

/// Whether the search and the step are made for every size of a kind.
fn can_be_fed(model: &Model, kind: &Kind) -> bool {
    let slimness = kind.shape.as_ref().map_or(1.0, |shape| 0.5 * shape.thickness / shape.radius);
    kind.radius.is_some_and(|largest| {
        let least = slimness * kind.sizes.as_ref().map_or(largest, |sizes| sizes.smallest());
        largest <= model.largest_radius && least >= (1.0 - 1e-9) * model.smallest_radius
    })
}

impl Simulation {
    /// Has `choose` say where each particle goes, within the step in which it leaves through an
    /// outlet. For `None`, the scene's routes decide. A checkpoint does not keep the function.
    ///
    /// If it fails, or its route is bad, the call that advances ends after that step with
    /// [`crate::Error::BadInput`]. The particle then waits outside, and is asked about again in the
    /// next step. On several ranks each is asked, and the answer of the first holds.
    pub fn route_with(
        &mut self,
        mut choose: impl FnMut(&Event) -> Result<Option<Route>, String> + Send + 'static,
    ) {
        let columns = self.latest.columns.clone();
        let router = move |exit: &record::Event, model: &Model| {
            let route = choose(&Event::of(exit.clone(), model, &columns));
            let choice = route.and_then(|route| route.map(|it| it.choice(model)).transpose());
            choice
                .map_err(|why| Error::BadInput(format!("cannot route particle {}: {why}", exit.id)))
        };
        self.session().route_with(Some(Box::new(router)));
    }
}
