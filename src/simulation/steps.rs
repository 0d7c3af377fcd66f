//! Advancing.

use super::span::{ROUNDING, Span};
use super::{Event, Latest, POISONED, Simulation, install};
use crate::Error;
use scree_core::record::Totals;
use scree_simulation::run::Session;
use std::time::{Duration, Instant};

/// A caller that may want to stop is asked about this often.
const ASKING_INTERVAL: Duration = Duration::from_millis(50);

/// One call that advances.
struct Course {
    span: Span,
    /// Whether the last step is cut short to end on time.
    is_exact: bool,
    start: Totals,
    /// Of such a span, s.
    left: f64,
}

impl Course {
    fn is_done(&self, session: &Session) -> bool {
        let (simulation, now) = (session.simulation(), session.simulation().totals());
        match self.span {
            Span::Seconds(seconds) if self.is_exact => self.left <= ROUNDING * seconds,
            span if span.lies_between(&self.start, &now) => true,
            _ => now.steps > self.start.steps && !simulation.can_step(),
        }
    }

    /// Takes steps until it is done, or until `deadline` on any rank. Tells whether it is done.
    fn run(
        &mut self,
        session: &mut Session,
        latest: &mut Latest,
        deadline: Option<Instant>,
    ) -> Result<bool, Error> {
        while !self.is_done(session) {
            if deadline.is_some_and(|deadline| on_any_rank(session, Instant::now() > deadline)) {
                return Ok(false);
            }
            if session.simulation().can_step() {
                self.span.check_sequel(session.simulation()).map_err(Error::Stalled)?;
            }
            self.left -= latest.step(session, self.left)?;
        }
        Ok(true)
    }
}

fn on_any_rank(session: &Session, holds: bool) -> bool {
    let mut word = [u64::from(holds)];
    session.simulation().world().comm().union(&mut word);
    word != [0]
}

impl Latest {
    /// Takes a step of at most `limit` seconds, and returns its length.
    fn step(&mut self, session: &mut Session, limit: f64) -> Result<f64, Error> {
        let advance = session.step(limit).map_err(Error::of)?;
        let (model, step) = (session.simulation().model(), advance.sample.step);
        self.events
            .extend(advance.events.into_iter().map(|it| Event::of(it, model, &self.columns)));
        self.warnings.append(&mut session.take_warnings());
        self.readings = step.mechanism;
        advance.unrouted.map_or(Ok(()), |error| Err(Error::of(error)))?;
        advance.stuck.map_or(Ok(step.duration), |why| Err(Error::Stalled(why)))
    }
}

impl Simulation {
    /// Goes on for just this long, in as many steps as that takes. The last is cut short to end on
    /// time, so the result is not bit for bit that of `scree run`, as [`Self::advance_by`]'s is.
    pub fn advance(&mut self, seconds: f64) -> Result<(), Error> {
        self.advance_by(Span::Exactly(seconds))
    }

    /// Takes the steps that `scree run` would, until `span` is reached or the last stage ends.
    /// It fails if that stage had ended already. See also [`crate::Run::open_ended`].
    pub fn advance_by(&mut self, span: Span) -> Result<(), Error> {
        self.take_steps(span, None).map(drop)
    }

    /// The same, but about twenty times a second it asks `stop` on the calling thread, between two
    /// steps. Returns `false` if that has stopped it, on any rank, before the span was reached.
    pub fn advance_unless(
        &mut self,
        span: Span,
        mut stop: impl FnMut() -> bool,
    ) -> Result<bool, Error> {
        self.take_steps(span, Some(&mut stop))
    }

    fn take_steps(
        &mut self,
        span: Span,
        mut stop: Option<&mut dyn FnMut() -> bool>,
    ) -> Result<bool, Error> {
        let (session, latest) = (self.session.get_mut().expect(POISONED), &mut self.latest);
        let start = session.simulation().totals();
        span.check(session.simulation(), self.open_ended).map_err(Error::BadInput)?;
        session.aim(span.aim(&start, self.open_ended));
        latest.events.clear();
        latest.warnings.clear();
        let mut course = match span {
            Span::Exactly(left) => {
                Course { span: Span::Seconds(left), is_exact: true, start, left }
            }
            span => Course { span, is_exact: false, start, left: f64::INFINITY },
        };
        loop {
            let has_stop = stop.is_some();
            let run =
                || course.run(session, latest, has_stop.then(|| Instant::now() + ASKING_INTERVAL));
            if install(&self.pool, run)? {
                return Ok(true);
            } else if on_any_rank(session, stop.as_mut().is_some_and(|stop| stop())) {
                return Ok(false);
            }
        }
    }
}
