//! What a snapshot has of the order of the sweeps, besides the order of its grains.
//!
//! Its words are [`MARK`], the disorder, and then for each grain the number of the pairs that it
//! keeps a colour for, followed by each partner's id and that colour in one word.

use scree_core::state::{History, PartnerKey, Ragged};
use scree_core::{Snapshot, Vec3};

const MARK: u64 = u64::from_le_bytes(*b"cuda-v01");

/// A pair with a higher colour does not keep it.
const COLOURS: u64 = 64;

/// A layout as the store takes it.
pub(crate) struct Layout {
    /// See [`super::Sorter`].
    pub disorder: f64,
    /// For each contact.
    pub colours: Vec<u32>,
}

impl Layout {
    pub fn heading(disorder: f64) -> [u64; 2] {
        [MARK, disorder.to_bits()]
    }

    /// Adds the colours of a snapshot's contacts to its layout, and drops the histories that were
    /// only there to hold one.
    pub(super) fn take_colours(snapshot: &mut Snapshot, colours: &[u32]) {
        let all = std::mem::take(&mut snapshot.contacts);
        let (Snapshot { contacts, layout, .. }, mut rest) =
            (snapshot, all.items.iter().zip(colours));
        for count in all.counts {
            let (counter, first) = (layout.len(), contacts.items.len());
            layout.push(0);
            for (history, &colour) in rest.by_ref().take(count as usize) {
                if u64::from(colour) < COLOURS {
                    layout.push(history.partner.0 * COLOURS + u64::from(colour));
                    layout[counter] += 1;
                }
                let History { force, rebound, inherited, .. } = *history;
                if colour == u32::MAX
                    || force != Vec3::zeros()
                    || rebound != 0.0
                    || inherited != 0.0
                {
                    contacts.items.push(*history);
                }
            }
            contacts.counts.push((contacts.items.len() - first) as u32);
        }
    }

    /// The inverse. None, with nothing changed, unless this back end wrote it for so many grains.
    pub fn restore(snapshot: &mut Snapshot) -> Option<Self> {
        let [MARK, disorder, words @ ..] = snapshot.layout.as_slice() else { return None };
        let (mut words, mut contacts, mut colours) =
            (words, Ragged::<History>::default(), Vec::new());
        for entry in snapshot.iter() {
            let (count, first) = (*words.split_off_first()?, contacts.items.len());
            contacts.items.extend(entry.contacts);
            colours.resize(contacts.items.len(), u32::MAX);
            for word in words.split_off(..count as usize)? {
                let (partner, colour) = (PartnerKey(word / COLOURS), (word % COLOURS) as u32);
                if let Some(at) = entry.contacts.iter().position(|it| it.partner == partner) {
                    colours[first + at] = colour;
                } else {
                    contacts.items.push(History { partner, ..History::default() });
                    colours.push(colour);
                }
            }
            contacts.counts.push((contacts.items.len() - first) as u32);
        }
        let layout =
            words.is_empty().then_some(Self { disorder: f64::from_bits(*disorder), colours })?;
        snapshot.contacts = contacts;
        Some(layout)
    }
}
