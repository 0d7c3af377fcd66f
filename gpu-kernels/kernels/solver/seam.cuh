// Copies of the bodies on a seam: cpu-kernels' solver/seam.rs and split.rs.
//
// A body's copies are swept at the same time, so they split its mass (Tonge, Benevolenski and
// Voroshilov 2012), and it takes the mean of their changes. Only the copies that carried a load in
// the last pass count: a lone impact is then solved exactly.
#pragma once
#include "contacts.cuh"

struct Loan {
    Real3 velocity, spin;
    // The shift, and with general contacts the turn.
    Real3 moved[1 + GENERAL];
    Real mobility, radius;
};

struct Change {
    Real3 velocity, spin;
    Real loaded;
};

struct Post {
    HOST_FIELDS(Post);

    DEVICE Loan& loan(u32 box) const {
        return reinterpret_cast<Loan&>(loans[box * u32(sizeof(Loan) / sizeof(Real))]);
    }
};

DEVICE void post_loans(const Records& records, const Seam& seam, const Post& post, Shared shared) {
    Record now = records.now[shared.body];
    Loan loan = {now.linear.vector,
                 now.angular.vector,
                 {records.shifts[shared.body].vector},
                 now.linear.extra * shared.parts,
                 now.angular.extra};
    if (GENERAL) loan.moved[GENERAL] = records.turns[shared.body].vector;
#pragma unroll 1
    for (u32 copy = 0; copy < shared.count; copy++)
        post.loan(seam.boxes[shared.first + copy]) = loan;
}

DEVICE void take_loan(const Records& records, const Post& post, Borrowed copy) {
    Loan loan = post.loan(copy.box);
    records.now[copy.record] = {{loan.velocity, loan.mobility}, {loan.spin, loan.radius}};
    records.shifts[copy.record] = {loan.moved[0], 0};
    if (GENERAL) records.turns[copy.record] = {loan.moved[GENERAL], 0};
    post.loaded[copy.record] = 0;
}

DEVICE void note_load(const Post& post, Ends ends) {
    atomicMax(&post.loaded[ends.holder], 1u);
    atomicMax(&post.loaded[ends.partner], 1u);
}

// Keeps an impulse as it is when the copies come with other masses, and notes their load.
// Before the first sweep the constraint holds a force, which no mass bears on.
DEVICE void follow_masses(const Contacts& contacts, const Records& records, const Post& post,
                          u32 constraint, bool sweeping) {
    Ends ends = contacts.ends[constraint];
    Real now = records.now[ends.holder].linear.extra + records.now[ends.partner].linear.extra;
    Real before = post.mobilities[constraint];
    Real3& impulse = contacts.impulses[constraint].vector;
    if (before != 0 && now != before) impulse = impulse * (now / before);
    if (before != 0 || sweeping) post.mobilities[constraint] = now;
    if (!is_zero(impulse)) note_load(post, ends);
}

DEVICE void post_change(const Records& records, const Post& post, Borrowed copy) {
    Record now = records.now[copy.record];
    const Loan& loan = post.loan(copy.box);
    Real3 velocity = now.linear.vector - loan.velocity, spin = now.angular.vector - loan.spin;
    bool loaded = post.loaded[copy.record] || !is_zero(velocity) || !is_zero(spin);
    post.changes[copy.box] = {velocity, spin, Real(loaded)};
}

// Rigid contacts are iterated to a tolerance, for which the split must hold still.
DEVICE void take_changes(const Records& records, const Seam& seam, const Post& post, Shared& shared,
                         const Law& law) {
    Record now = records.now[shared.body];
    Real share = Real(1) / shared.parts;
    u32 loaded = 0;
#pragma unroll 1
    for (u32 copy = 0; copy < shared.count; copy++) {
        Change change = post.changes[seam.boxes[shared.first + copy]];
        now.linear.vector = axpy(change.velocity, share, now.linear.vector);
        now.angular.vector = axpy(change.spin, share, now.angular.vector);
        loaded += change.loaded != 0;
    }
    records.now[shared.body] = now;
    if (law.keep != 1) shared.parts = max(loaded, 1u);
}
