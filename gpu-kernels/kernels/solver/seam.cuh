// Copies of the bodies on a seam: cpu-kernels' solver/seam.rs and split.rs.
//
// A body's copies are swept at the same time, so they split its mass (Tonge, Benevolenski and
// Voroshilov 2012), and it takes the mean of their changes. Only the copies that carried a load in
// the last pass count: a lone impact is then solved exactly.
#pragma once
#include "contacts.cuh"

struct CopyState {
    Real3 velocity, spin;
    // The shift, and with general contacts the turn.
    Real3 moved[1 + GENERAL];
    Real mobility, radius;
};

struct Change {
    Real3 velocity, spin;
    Real loaded;
};

struct SeamBuffers {
    HOST_FIELDS(SeamBuffers);

    DEVICE CopyState& state(u32 entry) const {
        return reinterpret_cast<CopyState&>(states[entry * u32(sizeof(CopyState) / sizeof(Real))]);
    }
};

DEVICE void send_states(const Records& records, const Seam& seam, const SeamBuffers& buffers, Shared shared) {
    Record now = records.now[shared.body];
    CopyState state = {now.linear.vector,
                 now.angular.vector,
                 {records.shifts[shared.body].vector},
                 now.linear.extra * shared.parts,
                 now.angular.extra};
    if (GENERAL) state.moved[GENERAL] = records.turns[shared.body].vector;
#pragma unroll 1
    for (u32 copy = 0; copy < shared.count; copy++)
        buffers.state(seam.entries[shared.first + copy]) = state;
}

DEVICE void receive_state(const Records& records, const SeamBuffers& buffers, SeamCopy copy) {
    CopyState state = buffers.state(copy.entry);
    records.now[copy.record] = {{state.velocity, state.mobility}, {state.spin, state.radius}};
    records.shifts[copy.record] = {state.moved[0], 0};
    if (GENERAL) records.turns[copy.record] = {state.moved[GENERAL], 0};
    buffers.loaded[copy.record] = 0;
}

DEVICE void note_load(const SeamBuffers& buffers, Ends ends) {
    atomicMax(&buffers.loaded[ends.holder], 1u);
    atomicMax(&buffers.loaded[ends.partner], 1u);
}

// Keeps an impulse as it is when the copies come with other masses, and notes their load.
// Before the first sweep the constraint holds a force, which no mass bears on.
DEVICE void follow_masses(const Contacts& contacts, const Records& records, const SeamBuffers& buffers,
                          u32 constraint, bool sweeping) {
    Ends ends = contacts.ends[constraint];
    Real now = records.now[ends.holder].linear.extra + records.now[ends.partner].linear.extra;
    Real before = buffers.mobilities[constraint];
    Real3& impulse = contacts.impulses[constraint].vector;
    if (before != 0 && now != before) {
        impulse = impulse * (now / before);
        if (contacts.bounces.length > 0) {
            Impact& impact = contacts.bounces[constraint].impact;
            impact.owed *= now / before, impact.least *= now / before;
        }
    }
    if (before != 0 || sweeping) buffers.mobilities[constraint] = now;
    if (!is_zero(impulse)) note_load(buffers, ends);
}

DEVICE void send_change(const Records& records, const SeamBuffers& buffers, SeamCopy copy) {
    Record now = records.now[copy.record];
    const CopyState& state = buffers.state(copy.entry);
    Real3 velocity = now.linear.vector - state.velocity, spin = now.angular.vector - state.spin;
    bool loaded = buffers.loaded[copy.record] || !is_zero(velocity) || !is_zero(spin);
    buffers.changes[copy.entry] = {velocity, spin, Real(loaded)};
}

// Rigid contacts are iterated to a tolerance, for which the split must hold still.
DEVICE void add_changes(const Records& records, const Seam& seam, const SeamBuffers& buffers, Shared& shared,
                         const Law& law) {
    Record now = records.now[shared.body];
    Real share = Real(1) / shared.parts;
    u32 loaded = 0;
#pragma unroll 1
    for (u32 copy = 0; copy < shared.count; copy++) {
        Change change = buffers.changes[seam.entries[shared.first + copy]];
        now.linear.vector = axpy(change.velocity, share, now.linear.vector);
        now.angular.vector = axpy(change.spin, share, now.angular.vector);
        loaded += change.loaded != 0;
    }
    records.now[shared.body] = now;
    if (law.keep != 1) shared.parts = max(loaded, 1u);
}
