// What the general constraints have come to: their trial, their fluxes, and the end of the step.
// It follows sweep.cu in the module.
#include "../collision/manifolds.cuh"
#include "../solver/ending.cuh"
#include "../solver/flux.cuh"
#include "../solver/touches.cuh"
#include "../store/look.cuh"

// Its blocks' results begin at `first`.
KERNEL measure_general(GeneralConstraints general, Records records, Seam seam, Law law, u32 first,
                       Array<Measure> results) {
    Measure trial = {};
    FOR_EACH(index, general.list.length) {
        Gathered pair(general, records, index);
        const PairLaws* laws = general.laws.length > 0 ? &general.laws[index] : nullptr;
#pragma unroll 1
        for (u32 at = pair.constraint.first; at < pair.constraint.first + pair.constraint.count;
             at++) {
            PointState<Real> state = pair.state(general, at);
            Real push, per_mass = 1 / state.normal_mass;
            Real3 change = (general.solve(at, state, laws, law, push) - state.impulse) * per_mass;
            Real3 old = state.impulse * per_mass, twist = {};
            if (laws) {
                TwistState<Real> held = pair.twist(general, at);
                twist =
                    (held.solve(push, *laws) - held.torque) * (per_mass * pair.holder.per_radius());
            }
            const PointConstraint& point = general.points[at];
            Real depth =
                state.overlap(push, general.first_gaps[at] + point.impulse.extra, laws, law);
            Real own = pair.constraint.ends.holder < seam.copied;
            trial = join(trial,
                         {depth * pair.constraint.per_diameter, 0,
                          own * dot(twist, twist, dot(change, change, 0)), own * dot(old, old, 0)});
        }
    }
    reduce_block(trial, results, first);
}

// A point's push times its speed of slip, if it slides.
DEVICE double rubbing_at(const GeneralConstraints& general, const Gathered& pair, u32 index,
                         const PointConstraint& point, double substep) {
    if (is_zero(point.impulse.vector)) return 0;
    double pull = general.laws.length > 0 ? general.laws[index].cohesion * substep : 0;
    Vec3 normal = cast<double>(point.normal.vector);
    return rubbing_of(cast<double>(point.impulse.vector) + normal * pull, normal,
                      cast<double>(pair.slip(point)), pair.constraint.friction);
}

// As `list_touches`, to which it adds.
KERNEL list_general_touches(Store store, Manifolds manifolds, Walls walls,
                            GeneralConstraints general, Records records, Ending end,
                            TouchList touches) {
    FOR_EACH(grain, store.owned) {
#pragma unroll 1
        for (u32 index = manifolds.starts[grain]; index < manifolds.starts[grain + 1]; index++) {
            Manifold met = manifolds.list[index];
            u32 constraint = general.first_anchored() + manifolds.anchored_before[index];
#pragma unroll 1
            for (u32 nth = 0; met.other == NONE && nth < met.count; nth++) {
                u32 at = manifolds.points_before[index] + nth;
                constraint += at == general.list[constraint].first + general.list[constraint].count;
                const ContactPoint& found = manifolds.point(met, nth);
                if (!touches.wants(found.wall)) continue;
                u32 movement = walls.list[found.wall].movement;
                Vec3 pivot = movement == NONE ? Vec3{} : walls.trajectories[movement].pivot;
                Gathered pair(general, records, constraint);
                const PointConstraint& point = general.points[at];
                Vec3 whole =
                    cast<double>(general.summed[at].vector) + cast<double>(point.impulse.vector);
                double unit = pair.constraint.unit,
                       rubbing = rubbing_at(general, pair, constraint, point, end.substep);
                touches.add({pivot + found.arms[1] + travel_of(records, grain, end.substep) * 0.5,
                             found.normal, whole * (unit / end.seconds),
                             rubbing * unit / end.substep, found.wall});
            }
        }
    }
}

// As `sum_flux`, to which it adds.
KERNEL __launch_bounds__(GENERAL_BLOCK)
    sum_general_flux(Store store, GeneralConstraints general, Records records,
                     Array<u32> group_starts, Array<u32> anchored_starts, double substep,
                     u32 substeps, FluxSums sums, Array<u32> barrier) {
    auto rub = [&](u32 index) {
        Gathered pair(general, records, index);
        double sum = 0, pressed = 0;
#pragma unroll 1
        for (u32 at = pair.constraint.first; at < pair.constraint.first + pair.constraint.count;
             at++) {
            const PointConstraint& point = general.points[at];
            pressed += dot(cast<double>(point.impulse.vector), cast<double>(point.normal.vector));
            sum += rubbing_at(general, pair, index, point, substep);
        }
        double scale = double(pair.constraint.unit) * substeps;
        Ends ends = pair.constraint.ends;
        sums.add(store, ends.holder, pair.anchored ? NONE : ends.partner, sum * scale,
                 pressed * scale);
    };
    FOR_EACH(grain, anchored_starts.length - 1) {
        for (u32 at = anchored_starts[grain]; at < anchored_starts[grain + 1]; at++)
            rub(general.first_anchored() + at);
    }
    for (u32 group = 0; group + 1 < group_starts.length; group++) {
        sync_grid(barrier);
        u32 begin = group_starts[group];
        FOR_EACH(at, group_starts[group + 1] - begin) rub(begin + at);
    }
}

// What a point's impact has still to give back after the last substep.
DEVICE float rebound_at(const GeneralConstraints& general, const Records& records, u32 index,
                        u32 at, const Law& law) {
    const PairLaws* laws = general.laws.length > 0 ? &general.laws[index] : nullptr;
    const PointConstraint& point = general.points[at];
    Impact impact = general.impacts[at];
    Real speed = dot(point.normal.vector, Gathered(general, records, index).slip(point), 0),
         set = 0;
    impact.settle(speed, push_of(point, laws, law), point.arms[0].extra, law);
    Real pressing = dot(point.normal.vector, point.impulse.vector, 0);
    return laws && laws->end_substep(set, Real(0), pressing, law) ? 0 : rebound_of(impact.owed);
}

// The force that a history keeps of a point with a spring, N.
DEVICE Vec3 kept_at(const GeneralConstraints& general, const Records& records, u32 index, u32 at,
                    const Law& law) {
    Gathered pair(general, records, index);
    const PointConstraint& point = general.points[at];
    Spring spring = general.springs[at];
    Real3 normal = point.normal.vector, slip = pair.slip(point) * law.substep;
    Real gap = point.normal.extra + point.impulse.extra;
    spring.end_substep(normal, slip, gap,
                       pair.constraint.friction * push_of(point, &general.laws[index], law), law);
    Real3 kept = spring.kept(normal, dot(normal, point.impulse.vector, 0), dot(normal, slip, gap), law);
    return cast<double>(kept) * pair.constraint.unit;
}

// Adds to the rows that `commit` has begun.
KERNEL remember_general(Store store, Seam seam, Manifolds manifolds, Pairs pairs, Array<Tool> tools,
                        GeneralConstraints general, Records records, Law law, Ending end) {
    FOR_EACH(grain, store.owned) {
        Row row = store.rows[grain];
        manifolds.each_of(seam, grain, [&](u32 index) {
            Manifold met = manifolds.list[index];
            if (met.count == 0) return;
            u32 constraint = met.is_pair()
                                 ? pairs.constraints[manifolds.pairs_before[index]]
                                 : general.first_anchored() + manifolds.anchored_before[index];
            double scale = general.list[constraint].unit / end.substep;
#pragma unroll 1
            for (u32 nth = 0, at = manifolds.points_before[index]; nth < met.count; nth++, at++) {
                const ContactPoint& point = manifolds.point(met, nth);
                // A grain's walls have a constraint each, all with the same unit.
                constraint += at == general.list[constraint].first + general.list[constraint].count;
                Real4 held = general.points[at].impulse;
                Past past = {cast<double>(held.vector) * scale,
                             {},
                             0,
                             end.left_of(point.past.inherited),
                             float(held.extra),
                             0};
                if (general.torques.length > 0)
                    past.torque = cast<double>(general.torques[at].vector) * scale;
                if (general.has_spring(at))
                    past.force = kept_at(general, records, constraint, at, law);
                else if (general.impacts.length > 0)
                    past.rebound = rebound_at(general, records, constraint, at, law);
                remember(store, row, name_of(store, tools, met), point.arms[0], past);
            }
        });
        store.rows[grain] = row;
    }
}

// Follows the warm start. A spin is that of the step's start, and so gains half as much at first.
KERNEL add_gyration(Store store, Records records, Law law) {
    FOR_EACH(slot, store.owned) {
        Body body = store.body(slot);
        if (!store.inertia_of(body)) continue;
        Vec3 rate = gyration_of(*store.inertia_of(body), body.orientation.undo(body.spin));
        Real3 half = cast<Real>(body.orientation.apply(rate) * body.radius) * (law.substep / 2);
        Real3 &now = records.now[slot].angular.vector,
              &before = records.before[slot].angular.vector;
        now = now + half, before = before - half;
    }
}

// Puts the anchored general constraints' mean loads after those of the plain wall contacts.
KERNEL load_anchors(GeneralConstraints general, Walls walls, double seconds, Loads loads) {
    FOR_EACH(index, general.loads.length) {
        u32 anchor = general.list[general.first_anchored() + index].ends.partner;
        Load mean = times(join(general.earlier[index], general.loads[index]), 1 / seconds);
        if (anchor < walls.list.length && walls.list[anchor].movement != NONE)
            mean.torque = mean.torque +
                          cross(walls.trajectories[walls.list[anchor].movement].pivot, mean.force);
        u32 at = loads.walls.length - general.loads.length + index;
        loads.of_contact[at] = mean;
        loads.walls[at] = anchor;
    }
}
