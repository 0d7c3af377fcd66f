// The mechanism through the substeps of a step: solver-core's mechanism/rig.rs, rows.rs and
// windows.rs, where the fields are described. One block runs it, always in double precision.
#pragma once
#include "spring.cuh"

// In an impact, the points are solved again up to this many times.
constexpr u32 MOST_REPEATS = 6;

// The bounds are swept at most this often in a pass, or until they have settled to this.
constexpr u32 MOST_ROUNDS = 24;
constexpr double SETTLED = 1e-20;

// As FOR_EACH, among the threads of one block.
#define FOR_EACH_HERE(index, first, end) \
    for (u32 index = (first) + threadIdx.x; index < (end); index += blockDim.x)

HOST_STRUCT(Run);
HOST_STRUCT(RigPart);
HOST_STRUCT(Coordinate);
HOST_STRUCT(RigRow);

using RigLaws = PairLawsOf<double>;
using RigSpring = SpringOf<double>;
using RigImpact = ImpactOf<double>;
HOST_STRUCT(RigPoint);
HOST_STRUCT(Bound);
HOST_STRUCT(Window);
HOST_STRUCT(Unknown);

DEVICE Load times(const Load& a, double factor) { return {a.force * factor, a.torque * factor}; }

struct Rig {
    // Among them are those of the law of the substep.
    HOST_FIELDS(Rig);

    // `sum`, and what the speeds add along a row.
    DEVICE double along(const RigRow& row, double sum) const {
        u32 weight = u32(row.weights);
        for (Run span : row.spans)
            for (u32 at = 0; at < span.count; at++)
                sum += speeds[span.first + at] * weights[weight++];
        return sum;
    }

    // `number` is that of the substep, here and below.
    DEVICE double speed_of(const RigRow& row, u32 number) const {
        return along(row, row.rate + number * row.ramp);
    }

    DEVICE void kick(const RigRow& row, double impulse) const {
        u32 weight = u32(row.weights);
        for (Run span : row.spans)
            for (u32 at = 0; at < span.count; at++)
                speeds[span.first + at] += impulse * weights[weight++];
    }

    DEVICE void set(RigRow& row, double impulse) const {
        if (impulse == row.impulse) return;
        kick(row, impulse - row.impulse);
        row.impulse = impulse;
    }

    // One thread does all that moves changes between windows.
    enum Way { DOWN, UP, UP_SINCE_SPARE };

    DEVICE void hand(u32 index, Way way) const {
        const Window& window = windows[index];
        Run above = windows[window.parent].span;
#pragma unroll 1
        for (u32 nth = 0; nth < window.shared; nth++) {
            u32 own = window.span.first + nth, link = window.link + nth * above.count;
            double before = way == UP_SINCE_SPARE ? spare[own] : 0;
#pragma unroll 1
            for (u32 at = 0; at < above.count && way != UP_SINCE_SPARE; at++)
                before += weights[link + at] * speeds[above.first + at];
            if (way == DOWN) speeds[own] = before;
#pragma unroll 1
            for (u32 at = 0; at < above.count && way != DOWN; at++)
                speeds[above.first + at] += (speeds[own] - before) * weights[link + at];
        }
    }

    DEVICE void hand_all_down() const {
#pragma unroll 1
        for (u32 index = 1; index < windows.length; index++) hand(index, DOWN);
    }

    DEVICE void keep_speeds() const {
#pragma unroll 1
        for (u32 at = 0; at < spare.length; at++) spare[at] = speeds[at];
    }

    // Brings the changes since `keep_speeds` to all windows.
    DEVICE void spread() const {
#pragma unroll 1
        for (u32 index = windows.length; index > 1; index--) hand(index - 1, UP_SINCE_SPARE);
        hand_all_down();
    }

    DEVICE void go(u32& focus, u32 to) const {
#pragma unroll 1
        for (; to < focus || to >= windows[focus].end; focus = windows[focus].parent)
            hand(focus, UP);
#pragma unroll 1
        while (focus != to) {
            for (focus++; windows[focus].end <= to;) focus = windows[focus].end;
            hand(focus, DOWN);
        }
    }

    // Brings a row's speeds up to date. Returns its window that is not in focus, if it has two.
    DEVICE u32 open_row(u32& focus, const RigRow& row) const {
        if (windows.length == 0) return 0;
        auto of = [&](Run span) { return span.count > 0 ? window_of[span.first] : 0; };
        u32 a = of(row.spans[0]), b = of(row.spans[1]), other = min(a, b);
        if (other > 0) go(focus, other);
#pragma unroll 1
        for (u32 nth = 0, at = windows[other].span.first; nth < windows[other].shared; nth++)
            spare[at + nth] = speeds[at + nth];
        if (max(a, b) > 0) go(focus, max(a, b));
        return other;
    }

    DEVICE void close_row(u32& focus, u32 other) const {
        if (other == 0) return;
        u32 first = windows[other].span.first, end = first + windows[other].shared;
#pragma unroll 1
        for (u32 at = first; at < end; at++) spare[at] = speeds[at] - spare[at];
        go(focus, other);
#pragma unroll 1
        for (u32 at = first; at < end; at++) speeds[at] += spare[at];
    }

    // The same impulses then act again, which gives the same change of the speeds.
    DEVICE void end_substep(u32 number) const {
        FOR_EACH_HERE(index, 0, points.length) {
            RigPoint& point = points[index];
            const RigRow& row = rows[point.row];
            double speed = speed_of(row, number), mass = 1 / row.mobility;
            if (point.spring.exists()) {
                Vec3 velocity = {speed, speed_of(rows[point.row + 1], number),
                                 speed_of(rows[point.row + 2], number)};
                double gap = point.gap + point.set;
                point.spring.end_substep({1, 0, 0}, velocity * substep, gap,
                                         point.friction * point.laws.push(row.impulse, gap, *this),
                                         *this);
            }
            point.impact.settle(speed - point.turning[0] - number * point.turning[1],
                                point.laws.push(row.impulse, point.gap + point.set, *this), mass,
                                *this);
            point.gap += substep * speed;
            if (point.laws.end_substep(point.set, point.gap, row.impulse, *this))
                point.impact.owed = 0;
            point.impact.plan(mass, *this);
        }
        FOR_EACH_HERE(index, 0, bounds.length)
        bounds[index].value += substep * speed_of(rows[u32(bounds[index].row)], number);
        __syncthreads();
        FOR_EACH_HERE(index, 0, rows.length) rows[index].before += rows[index].impulse;
        FOR_EACH_HERE(index, 0, parts.length)
        parts[index].pushed_before = join(parts[index].pushed_before, parts[index].pushed);
        FOR_EACH_HERE(index, 0, speeds.length) {
            Coordinate& coordinate = coordinates[index];
            double speed = speeds[index];
            speeds[index] = 2 * speed - coordinate.before + coordinate.ramp;
            coordinate.before = speed, coordinate.travel += speed;
        }
    }

    DEVICE void open(u32 pass, u32 number) const {
        if (pass == WARM && threadIdx.x == 0) {
            for (u32 index = 0; index < speeds.length; index++)
                speeds[index] = coordinates[index].before + coordinates[index].gain;
            keep_speeds();
#pragma unroll 1
            for (u32 index = 0; index < rows.length; index++)
                kick(rows[index], rows[index].impulse);
            spread();
        }
        if (pass == NEXT) end_substep(number - 1);
        FOR_EACH_HERE(index, 0, pass == FIRST ? points.length : 0) {
            RigPoint& point = points[index];
            const RigRow& row = rows[point.row];
            point.impact.begin(point.laws.push(row.impulse, point.gap + point.set, *this),
                               1 / row.mobility, *this);
        }
        __syncthreads();
    }

    // A part's velocity and spin, and its shift and turn before the current substep.
    DEVICE void motion(u32 index, u32 number, Load& twist, Load& travel) const {
        const RigPart& part = parts[index];
        twist = join(part.base, times(part.ramp, number));
        travel = times(join(part.base, times(part.ramp, 0.5 * (number - 1.0))), number);
#pragma unroll 1
        for (u32 nth = 0; nth < part.span.count; nth++) {
            const Load& column = columns[part.column + nth * part.stride];
            twist = join(twist, times(column, speeds[part.span.first + nth]));
            travel = join(travel, times(column, coordinates[part.span.first + nth].travel));
        }
        travel = times(travel, substep);
    }

    DEVICE void push(const Array<Load>& changes) const {
        FOR_EACH_HERE(index, 0, parts.length)
        parts[index].pushed = join(parts[index].pushed, changes[index]);
        auto add = [&](u32 index, u32 nth) {
            const RigPart& part = parts[index];
            const Load& column = columns[part.column + nth * part.stride];
            speeds[part.span.first + nth] +=
                dot(column.force, changes[index].force) + dot(column.torque, changes[index].torque);
        };
        FOR_EACH_HERE(speed, 0, windows.length == 0 ? speeds.length : 0) {
#pragma unroll 1
            for (u32 index = 0; index < parts.length; index++)
                if (speed - parts[index].span.first < parts[index].span.count)
                    add(index, speed - parts[index].span.first);
        }
        if (windows.length > 0 && threadIdx.x == 0) {
            keep_speeds();
#pragma unroll 1
            for (u32 index = 0; index < parts.length; index++)
#pragma unroll 1
                for (u32 nth = 0; nth < parts[index].span.count; nth++) add(index, nth);
            spread();
        }
        __syncthreads();
    }

    DEVICE void solve(const RigPoint& point, u32 number) const {
        double push = 0;
#pragma unroll 1
        for (u32 first = point.row; first < point.row + point.count; first += 3) {
            RigRow &x = rows[first], &y = rows[first + 1], &z = rows[first + 2];
            Vec3 normal = {1, 0, 0}, old = {x.impulse, y.impulse, z.impulse}, now;
            Vec3 speed = {speed_of(x, number), speed_of(y, number), speed_of(z, number)};
            if (first == point.row) {
                Vec3 response = {x.mobility, point.coupling[0], point.coupling[1]};
                PointState<double> state = {normal,
                                         speed,
                                         point.gap + point.set,
                                         point.impact.rebound,
                                         point.impact.least,
                                         point.nudge,
                                         point.friction,
                                         old,
                                         response,
                                         1 / x.mobility,
                                         1 / y.mobility};
                now = point.spring.exists() ? point.spring.solve(state, point.laws, *this, push)
                                            : state.solve(&point.laws, *this, push);
            } else {
                now = TwistState<double>{normal, speed, old, 1 / y.mobility, 1 / x.mobility}.solve(
                    push, point.laws);
            }
            set(x, now.x), set(y, now.y), set(z, now.z);
        }
    }

    DEVICE static double bias_of(const Bound& bound) {
        double off = fabs(bound.value), gain = bound.gains[bound.value <= 0];
        return copysign(fmin(off * gain, sqrt(bound.braking * off)), bound.value);
    }

    // Returns whether they have settled, and brings all windows up to date.
    DEVICE bool sweep_bounds(u32 focus, u32 rounds, u32 number) const {
        bool is_settled = false;
#pragma unroll 1
        for (u32 round = 0; round < rounds && !is_settled; round++) {
            double change = 0, size = 0;
#pragma unroll 1
            for (u32 index = 0; index < bounds.length; index++) {
                const Bound& bound = bounds[index];
                RigRow& row = rows[u32(bound.row)];
                u32 other = open_row(focus, row);
                double wanted = (row.mobility * row.impulse - speed_of(row, number) - bias_of(bound)) /
                                (row.mobility + bound.softness);
                double impulse = fmin(fmax(wanted, bound.least), bound.most);
                change += (impulse - row.impulse) * (impulse - row.impulse) * row.mobility;
                size += impulse * impulse * row.mobility;
                set(row, impulse);
                close_row(focus, other);
            }
            is_settled = change <= SETTLED * size;
        }
        if (focus > 0) go(focus, 0), hand_all_down();
        return is_settled;
    }

    // These three are in conjugate.cuh.
    DEVICE bool is_free(u32 bound) const;
    DEVICE bool descend(u32& left, u32 number) const;
    DEVICE void settle_bounds(u32 number) const;

    // The points of a tier share no speed. The bounds come last, so that a substep ends with them
    // met.
    DEVICE void sweep(u32 number) const {
        u32 focus = 0, threads = windows.length > 0 ? 1 : blockDim.x;
#pragma unroll 1
        for (u32 repeat = 0, struck = true; repeat <= MOST_REPEATS && struck; repeat++) {
#pragma unroll 1
            for (u32 tier = 0; tier + 1 < tiers.length; tier++) {
#pragma unroll 1
                for (u32 at = tiers[tier] + threadIdx.x;
                     at < tiers[tier + 1] && threadIdx.x < threads; at += threads) {
                    const RigPoint& point = points[order[at]];
                    u32 other = open_row(focus, rows[point.row]);
                    solve(point, number);
                    close_row(focus, other);
                }
                __syncthreads();
            }
            struck = false;
#pragma unroll 1
            for (u32 at = 0; at < points.length; at++) {
                const RigImpact& impact = points[at].impact;
                struck |= impact.restitution > 0 && impact.is_open(rows[points[at].row].impulse);
            }
            __syncthreads();
        }
        if (threadIdx.x == 0 && !sweep_bounds(focus, MOST_ROUNDS, number)) settle_bounds(number);
        __syncthreads();
    }
};

#include "conjugate.cuh"
