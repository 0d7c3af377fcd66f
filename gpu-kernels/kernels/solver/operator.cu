// A substep's contacts as solver-core's `ConeProblem`: see cpu-kernels' solver/operator/ and
// cone.rs. A vector has a normal part and two tangential ones for each constraint, in double
// precision. This comes after sweep.cu, whose colours and barriers it uses.
#include "seam.cuh"

struct Frame {
    // The normal and two tangents, each over the root of its entry in the contact's block.
    Vec3 axes[3];
    // The velocity without impulses.
    Vec3 free;
    // Scaled; and the normal entry of the block.
    double friction, mobility;

    DEVICE Vec3 onto_axes(Real3 vector) const {
        Vec3 wide = cast<double>(vector);
        return {dot(axes[0], wide), dot(axes[1], wide), dot(axes[2], wide)};
    }
    DEVICE Vec3 in_world(Vec3 x) const { return axes[0] * x.x + axes[1] * x.y + axes[2] * x.z; }
    // From a world impulse over the effective mass.
    DEVICE Vec3 scaled(Real3 impulse) const {
        Vec3 x = onto_axes(impulse);
        return {x.x, SLIDING * x.y, SLIDING * x.z};
    }
    DEVICE Vec3 slip(const ContactState& state) const {
        return onto_axes(cross(state.normal, state.spin, state.velocity));
    }
};

DEVICE double tangential(Vec3 z) { return sqrt(z.y * z.y + z.z * z.z); }

// The projection on the cone, or for Coulomb's law, the normal part and then the disc.
DEVICE Vec3 confine(Vec3 z, double friction, bool convex) {
    double size = tangential(z), normal = fmax(z.x, 0.0);
    if (convex) normal = fmax(normal, (z.x + friction * size) / (1 + friction * friction));
    double scale = size > friction * normal ? friction * normal / size : 1;
    return {normal, scale * z.y, scale * z.z};
}

// A constraint's two bodies. A wall's record is all zeros.
struct Bodies {
    Ends ends;
    Record holder, partner;

    DEVICE Bodies(const Contacts& contacts, const Records& records, u32 constraint)
        : ends(contacts.ends[constraint]), holder(records.now[ends.holder]), partner() {
        if (ends.partner != NONE) partner = records.now[ends.partner];
    }

    DEVICE ContactState state(const Contacts& contacts, u32 constraint) const {
        return ContactState(contacts.planes[constraint], contacts.impulses[constraint], holder,
                            partner, {});
    }

    DEVICE void push(const Records& records, Real3 normal, Vec3 impulse) {
        Real3 linear = cast<Real>(impulse), angular = cross(linear, normal, {}) * TURNING;
        holder.linear.vector = axpy(linear, -holder.linear.extra, holder.linear.vector);
        holder.angular.vector = axpy(angular, holder.linear.extra, holder.angular.vector);
        records.now[ends.holder] = holder;
        if (ends.partner == NONE) return;
        partner.linear.vector = axpy(linear, partner.linear.extra, partner.linear.vector);
        partner.angular.vector = axpy(angular, partner.linear.extra, partner.angular.vector);
        records.now[ends.partner] = partner;
    }
};

// Also gives the impulses to start from. With `substep` over 0, the contacts still hold forces.
KERNEL make_frames(Contacts contacts, Records records, double substep, Array<Frame> frames,
                   Array<Vec3> x) {
    FOR_EACH(constraint, frames.length) {
        Bodies bodies(contacts, records, constraint);
        double mobility = bodies.holder.linear.extra + bodies.partner.linear.extra;
        Vec3 n = cast<double>(contacts.planes[constraint].vector);
        Matrix axes = around(n);
        double across = sqrt(SLIDING * mobility);
        Real4 held = contacts.impulses[constraint];
        Frame frame = {{n / sqrt(mobility), axes.x / across, axes.y / across},
                       {},
                       held.extra * sqrt(double(SLIDING)),
                       mobility};
        frames[constraint] = frame;
        x[constraint] = frame.scaled(held.vector) * (substep > 0 ? substep * mobility : 1);
    }
}

KERNEL store_impulses(Contacts contacts, Array<Frame> frames, Array<Vec3> x) {
    FOR_EACH(constraint, frames.length) {
        const Frame& frame = frames[constraint];
        contacts.impulses[constraint].vector =
            cast<Real>(frame.in_world(x[constraint]) * frame.mobility);
    }
}

// The records must be without impulses.
KERNEL note_free(Contacts contacts, Records records, Law law, Array<Frame> frames) {
    FOR_EACH(constraint, frames.length) {
        ContactState state = state_of(contacts, records, constraint);
        Real rebound =
            contacts.bounces.length > 0 ? contacts.bounces[constraint].impact.rebound : 0;
        Frame& frame = frames[constraint];
        frame.free = frame.slip(state);
        Real bias = bias_of(law, state.gap);
        frame.free.x += (rebound > 0 ? fmin(bias, -rebound) : bias) / sqrt(frame.mobility);
    }
}

KERNEL stop_bodies(Records records) {
    FOR_EACH(index, records.now.length) {
        records.now[index].linear.vector = {};
        records.now[index].angular.vector = {};
    }
}

KERNEL read_velocities(Contacts contacts, Records records, Array<Frame> frames, Array<Vec3> u) {
    FOR_EACH(constraint, frames.length) {
        ContactState state = Bodies(contacts, records, constraint).state(contacts, constraint);
        u[constraint] = frames[constraint].slip(state) + frames[constraint].free;
    }
}

HOST_STRUCT(Tour);

// Adds impulses to the records, or sweeps over records that hold what `x` alone gives.
KERNEL __launch_bounds__(COOPERATIVE_BLOCK)
    tour(Contacts contacts, Records records, Array<u32> group_starts, Array<u32> wall_starts,
         Array<Frame> frames, Array<Vec3> x, Tour plan, Array<u32> barrier) {
    auto visit = [&](u32 constraint) {
        const Frame& frame = frames[constraint];
        Bodies bodies(contacts, records, constraint);
        ContactState state = bodies.state(contacts, constraint);
        Vec3 old = x[constraint], change = old * plan.factor;
        if (plan.relaxes) {
            Vec3 u = frame.slip(state) + frame.free;
            x[constraint] = confine(old - u * plan.factor, frame.friction, plan.convex);
            change = x[constraint] - old;
        }
        bodies.push(records, state.normal, frame.in_world(change));
    };
    Phases phases = {barrier, false};
    u32 turns = plan.end - plan.first + plan.walls;
    for (u32 turn = 0; turn < turns; turn++) {
        u32 group = plan.first + (plan.backward ? turns - 1 - turn : turn);
        if (group == plan.end) {
            phases.next();
            FOR_EACH(body, records.before.length) {
                u32 begin = wall_starts[body], count = wall_starts[body + 1] - begin;
                for (u32 at = 0; at < count; at++)
                    visit(contacts.first_wall() + begin + (plan.backward ? count - 1 - at : at));
            }
        } else if (u32 begin = group_starts[group], count = group_starts[group + 1] - begin;
                   count) {
            phases.next();
            FOR_EACH(at, count) visit(begin + at);
        }
    }
}

KERNEL add_all_changes(Records records, Seam seam, SeamBuffers buffers, Law law) {
    FOR_EACH(index, seam.copied - seam.owned)
        add_changes(records, seam, buffers, seam.owned + index, true, law);
}

KERNEL combine(Array<Vec3> sum, double a, Array<Vec3> x, double b, Array<Vec3> y) {
    FOR_EACH(constraint, sum.length) sum[constraint] = x[constraint] * a + y[constraint] * b;
}

KERNEL anti_relax(Array<Frame> frames, u32 convex, Array<Vec3> u, Array<Vec3> a) {
    FOR_EACH(constraint, frames.length)
        a[constraint] = {convex ? 0 : frames[constraint].friction * tangential(u[constraint]), 0,
                         0};
}

KERNEL project(Array<Frame> frames, Array<Vec3> x) {
    FOR_EACH(constraint, frames.length)
        x[constraint] = confine(x[constraint], frames[constraint].friction, true);
}

struct TwoSums {
    double first, second;
};

DEVICE TwoSums join(const TwoSums& a, const TwoSums& b) {
    return {a.first + b.first, a.second + b.second};
}

// In these two, a contact on a seam is summed by the rank that owns its holder.
KERNEL inner_product(Array<Ends> ends, Seam seam, Array<Vec3> x, Array<Vec3> y,
                     Array<TwoSums> results) {
    TwoSums sums = {};
    FOR_EACH(constraint, x.length) {
        if (ends[constraint].holder < seam.copied) sums.first += dot(x[constraint], y[constraint]);
    }
    reduce_block(sums, results);
}

// The misfit and the effort.
KERNEL misfits(Array<Ends> ends, Seam seam, Array<Frame> frames, u32 convex, Array<Vec3> x,
               Array<Vec3> u, Array<TwoSums> results) {
    TwoSums sums = {};
    FOR_EACH(constraint, frames.length) {
        if (ends[constraint].holder >= seam.copied) continue;
        const Frame& frame = frames[constraint];
        auto size = [&](Vec3 z) {
            return frame.mobility * (z.x * z.x + (z.y * z.y + z.z * z.z) / SLIDING);
        };
        Vec3 change =
            confine(x[constraint] - u[constraint], frame.friction, convex) - x[constraint];
        sums = join(sums, {size(change), size(x[constraint])});
    }
    reduce_block(sums, results);
}
