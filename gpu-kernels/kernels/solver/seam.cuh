// The copies of the grains on a seam.
//
// Both ends of a link have copies of the grains on both sides of it, and solve its contacts alike,
// to the bit. Each then gives its own grains the changes of their copies, so only states are sent.
//
// A grain at an edge has a copy for each link. Those are swept at the same time, so they split its
// mass (Tonge, Benevolenski and Voroshilov 2012), and it takes the mean of their changes. Only the
// copies that carried a load in the last pass count: a lone impact is then solved exactly.
#pragma once
#include "contacts.cuh"

struct CopyState {
    Real3 velocity, spin;
    // The shift, and with general contacts the turn.
    Real3 moved[1 + GENERAL];
    Real mobility;
};

struct SeamBuffers {
    HOST_FIELDS(SeamBuffers);

    DEVICE CopyState& state(u32 entry) const {
        return reinterpret_cast<CopyState&>(states[entry * u32(sizeof(CopyState) / sizeof(Real))]);
    }
};

// Of the grain that this is a copy of, with its mass `split` or whole.
DEVICE void send_state(const Records& records, const Seam& seam, const SeamBuffers& buffers,
                       u32 copy, bool split) {
    if (!seam.has_pairs(copy)) return;
    u32 grain = seam.origin_of(copy);
    Record now = records.now[grain];
    CopyState state = {now.linear.vector,
                       now.angular.vector,
                       {records.shifts[grain].vector},
                       now.linear.extra * (split ? seam.parts[grain] : 1)};
    if (GENERAL) state.moved[GENERAL] = records.turns[grain].vector;
    buffers.state(seam.entry_of(copy)) = state;
}

// Unless states were `exchanged`, only this rank's own grains have any.
DEVICE void receive_state(const Records& records, const Seam& seam, const SeamBuffers& buffers,
                          u32 ghost, bool exchanged) {
    if (!seam.has_pairs(ghost)) return;
    buffers.loaded[ghost - seam.owned] = 0;
    if (ghost >= seam.copied && !exchanged) return;
    CopyState state =
        buffers.state(seam.entry_of(ghost < seam.copied ? ghost : seam.origin_of(ghost)));
    Record& now = records.now[ghost];
    now = {{state.velocity, state.mobility}, {state.spin, now.angular.extra}};
    records.shifts[ghost] = {state.moved[0], 0};
    if (GENERAL) records.turns[ghost] = {state.moved[GENERAL], 0};
}

DEVICE void note_load(const Seam& seam, const SeamBuffers& buffers, Ends ends) {
    atomicMax(&buffers.loaded[ends.holder - seam.owned], 1u);
    atomicMax(&buffers.loaded[ends.partner - seam.owned], 1u);
}

// Keeps an impulse as it is when the copies come with other masses, and notes their load.
// Before the first sweep the constraint holds a force, which no mass bears on.
DEVICE void follow_masses(const Contacts& contacts, const Records& records, const Seam& seam,
                          const SeamBuffers& buffers, u32 first, u32 index, bool sweeping) {
    u32 constraint = first + index;
    Ends ends = contacts.ends[constraint];
    Real now = records.now[ends.holder].linear.extra + records.now[ends.partner].linear.extra;
    Real before = buffers.mobilities[index];
    Real3& impulse = contacts.impulses[constraint].vector;
    if (before != 0 && now != before) {
        impulse = impulse * (now / before);
        if (contacts.bounces.length > 0) {
            Impact& impact = contacts.bounces[constraint].impact;
            impact.owed *= now / before, impact.least *= now / before;
        }
    }
    if (before != 0 || sweeping) buffers.mobilities[index] = now;
    if (!is_zero(impulse)) note_load(seam, buffers, ends);
}

// The first copy of a grain does this for all. The grain is as it was when they were made.
// Rigid contacts are iterated to a tolerance, for which the split must hold still.
DEVICE void add_changes(const Records& records, const Seam& seam, const SeamBuffers& buffers,
                        u32 first, bool split, const Law& law) {
    u32 grain = seam.origin_of(first), loaded = 0;
    if (seam.next_copy(grain) != first || seam.parts[grain] == 0) return;
    Record before = records.now[grain], now = before;
    Real share = split ? Real(1) / seam.parts[grain] : 1;
#pragma unroll 1
    FOR_EACH_COPY(copy, first) {
        if (!seam.has_pairs(copy)) continue;
        Real3 velocity = records.now[copy].linear.vector - before.linear.vector,
              spin = records.now[copy].angular.vector - before.angular.vector;
        now.linear.vector = axpy(velocity, share, now.linear.vector);
        now.angular.vector = axpy(spin, share, now.angular.vector);
        loaded += buffers.loaded[copy - seam.owned] || !is_zero(velocity) || !is_zero(spin);
    }
    records.now[grain] = now;
    if (law.keep != 1) seam.parts[grain] = max(loaded, 1u);
}
