//! Fast-forward: a steady flow repeats itself in the mean, so a record of it is applied again and
//! again to whoever is in the bed. `docs/fast-forward.md` has the method.
//!
//! Every rank holds the whole record and makes the same exchanges.

mod matching;
mod paths;
mod places;
mod playback;
mod player;
mod record;
mod recording;
mod stored;

pub use player::Limits;
pub use record::{Conditions, Record};
pub use recording::{Census, Recording};

use crate::flow::Turnstile;
use paths::Paths;
use places::Places;
use playback::Playback;
use player::Player;
use scree_core::{Error, Result, Storage};
use scree_driver::Partition;
use serde::{Deserialize, Serialize};

/// The version of the way that records stand in a checkpoint.
const FORMAT: u32 = 1;

/// A warning comes when more than this share of a step's grains have had to change their inlet.
const DIVERTED: f64 = 0.02;

/// Part of a checkpoint.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Replays {
    format: u32,
    /// How many of the exits so far were replayed.
    pub removed: u64,
    /// Of the stage under way, if a later one will replay it.
    pub recording: Option<Recording>,
    pub records: Vec<Record>,
    /// From the first replayed step until the next simulated one.
    playback: Option<Playback>,
    /// The warnings that have been given.
    said: Vec<String>,
}

impl Default for Replays {
    fn default() -> Self {
        let (records, said) = Default::default();
        Self { format: FORMAT, removed: 0, recording: None, records, playback: None, said }
    }
}

/// What a replayed step has brought, besides its events.
pub struct Played {
    /// s.
    pub duration: f64,
    /// These two go on from "the replay of stage ...".
    pub doubt: Option<String>,
    pub stuck: Option<String>,
}

impl Replays {
    pub fn is_readable(&self) -> bool {
        self.format == FORMAT
    }

    pub fn record_of(&self, stage: usize) -> Option<&Record> {
        self.records.iter().find(|record| record.stage == stage)
    }

    pub fn is_playing(&self, stage: usize) -> bool {
        self.playback.as_ref().is_some_and(|playback| playback.stage == stage)
    }

    /// Whether a warning is yet to be given. It counts as given from now on.
    pub fn is_news(&mut self, warning: &String) -> bool {
        let is_news = !self.said.contains(warning);
        self.said.extend(is_news.then(|| warning.clone()));
        is_news
    }

    /// The solver takes the bed over as it stands.
    pub fn stop_playing(&mut self) {
        self.playback = None;
    }

    /// Takes a step through the record of a stage, which has no [`Record::refusal`]. Collective.
    pub fn play(
        &mut self,
        stage: usize,
        limits: Limits,
        turnstile: &mut Turnstile,
        (storage, partition): (&mut dyn Storage, &Partition),
    ) -> Result<Played> {
        let misfit = || Error::Failed("the record of the flow does not fit the bed".into());
        let playback = self.playback.take().filter(|playback| playback.stage == stage);
        let (record, comm) = (self.record_of(stage).ok_or_else(misfit)?, turnstile.comm);
        let vacant = playback.as_ref().map_or(&[][..], |playback| &playback.vacant);
        let (places, mut rows) = Places::gather(storage, comm, vacant, &record.classes)?;
        let inlets = turnstile.model.inlets.len();
        let mut playback =
            playback.unwrap_or_else(|| Playback::begin(record, inlets, &places, &rows));
        let mut paths = playback.paths.0.take().unwrap_or_else(|| Paths::of(record, inlets));
        turnstile.model.fuel.exposure.iter().for_each(|table| paths.expose_to(record, table));

        let player = Player::new((record, &paths, &playback), (&places, &mut rows), turnstile);
        let mut player = player.ok_or_else(misfit)?;
        let (duration, shortage, diverted) =
            (player.play(limits), player.shortage(), player.diverted);
        let assigned = places.assign(player.finish(&mut playback), &mut playback.pairings);
        playback.vacant = places.store((&assigned, &mut rows), storage, (comm, partition))?;
        playback.paths.0 = Some(paths);

        let (removed, slots) = (turnstile.outcome.removed, record.slots.len());
        self.playback = Some(playback);
        self.removed += removed;
        let doubt = (diverted as f64 > DIVERTED * slots as f64).then(|| {
            "the routes share the particles among the inlets otherwise than in its record, so some \
             go on from another inlet than their own; record the flow with these routes"
                .into()
        });
        let stuck = shortage.map(|count| {
            format!(
                "{count} of the bed's {slots} places are vacant, and a replay needs a full bed; \
                 send back or replace all that leave, with the sizes, inlets and waits of the record"
            )
        });
        Ok(Played { duration, doubt, stuck })
    }
}
