// Restitution: solver-core's contact/impact.rs, where it is described. `T` is the precision, and
// `L` the law of the substep in it.
#pragma once
#include "../vector.cuh"

constexpr double SETTLED_IMPACT = 1e-5, UNPAID = 0.995, JUMP = 2, SLACK = 1.3, LEVEL = 0.01;

// The least normal impulse of a point whose rebound needs `impulse`.
template <class T>
DEVICE T floor_of(T rebound, T least, T impulse) {
    return rebound > 0 ? fmax(fmin(impulse, least), T(0)) : least;
}

template <class T>
struct ImpactOf {
    T restitution, points, speed, push, owed, rebound, least;

    DEVICE bool is_open(T pushing) const { return owed != 0 || pushing > T(JUMP) * fmax(push, T(0)); }

    template <class L>
    DEVICE void settle(T now, T pushing, T mass, const L& law) {
        T elastic = restitution * restitution;
        bool hard = owed != 0 || fmax(-speed, pushing / mass) > law.slowest_bounce;
        if (is_open(pushing) && hard && elastic > 0) {
            T closing = fmin(speed, T(0)) + fmin(now, T(0)),
              parting = fmax(speed, T(0)) + fmax(now, T(0));
            if (parting > closing) {
                T balance = fma(elastic * closing, closing, -(parting * parting)) / (parting - closing);
                owed = fma(pushing / 2, balance, owed);
            }
            if (rebound == 0 && least != 0) owed *= elastic;
            owed = fmax(owed, fma(T(-0.5) * mass * now, now, T(UNPAID) * fmin(owed, T(0))));
        } else {
            owed = 0;
        }
        speed = now, push = pushing;
    }

    template <class L>
    DEVICE void plan(T mass, const L& law) {
        rebound = least = 0;
        T pushed = push;
        if (speed * mass > T(0.1) * push) push = 0;
        if (owed == 0) return;
        T spare = 2 * owed / mass, parting = fmax(speed, T(0)), slight = T(0.1) * law.slowest_bounce;
        if (pushed > 0 && parting * parting < T(0.1) * spare) {
            T closing = restitution * fmin(speed, T(0));
            T newton = 2 * owed / (restitution * pushed) + closing;
            T wanted = fmax(fmin(newton, sqrt(fma(closing, closing, spare) * points)), -closing);
            if (wanted > restitution * law.slowest_bounce) {
                T felt = 2 * owed / fmax(fma(wanted, wanted, -(closing * closing)), T(1e-37));
                felt = points > 1 ? T(SLACK) * fmax(fmin(felt, mass * points), mass) : mass;
                rebound = wanted, least = law.repays > 0 ? (wanted - speed) * felt : T(1e30);
            }
        } else if (fabs(spare) * law.repays > fma(T(SETTLED_IMPACT) * speed, speed, slight * slight)) {
            T wanted = sqrt(fmax(fma(speed, speed, spare), T(0)));
            T change = (speed < 0 ? -wanted : wanted) - speed;
            T bound = fmax(fabs(speed), fabs(change)) / points;
            least = mass * fmax(fmin(change, bound), -bound);
            return;
        }
        if (rebound == 0) owed = 0;
    }

    template <class L>
    DEVICE void begin(T pushing, T mass, const L& law) {
        push = pushing * law.last_share;
        plan(mass, law);
    }
};
