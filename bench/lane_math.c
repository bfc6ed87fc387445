// Times the functions on lanes beside glibc's, and the variates. `./dev bench lane_math` runs it.
#include <stdio.h>
#include <time.h>

#include "kernels/random/lanes.h"
#include "kernels/random/variates.h"

enum { VECTORS = 256, ROUNDS = 100, TRIALS = 20, NORMALS = 128 };

real glibc_exp(real x) VECTOR_NAME("v_exp");
real glibc_expm1(real x) VECTOR_NAME("v_expm1");
real glibc_log(real x) VECTOR_NAME("v_log");
real glibc_log1p(real x) VECTOR_NAME("v_log1p");
real glibc_tanh(real x) VECTOR_NAME("v_tanh");
LANE_BY_LANE(glibc_lgamma, lgamma) // It has no vector form.

real in[VECTORS], out[VECTORS];
double drawn[NORMALS];

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

// Prints the least time for each of the `values` that the statement makes.
#define TIME(label, values, statement)                                                             \
    do {                                                                                           \
        double best = INFINITY;                                                                    \
        for (int trial = 0; trial < TRIALS; trial++) {                                             \
            const double start = nanoseconds();                                                    \
            for (int call = 0; call < ROUNDS * VECTORS; call++) {                                  \
                const int i = call % VECTORS;                                                      \
                statement;                                                                         \
                __asm__ volatile("" : : "r"(i) : "memory");                                        \
            }                                                                                      \
            best = fmin(best, nanoseconds() - start);                                              \
        }                                                                                          \
        printf("%-40s %6.2f ns a value\n", label, best / (ROUNDS * VECTORS * (values)));           \
    } while (0)

#define COMPARE(name)                                                                              \
    TIME("lane_" #name, WIDTH, out[i] = lane_##name(in[i]));                                       \
    TIME("    glibc", WIDTH, out[i] = glibc_##name(in[i]))
#define VARIATE(call) TIME(#call, 1, drawn[0] = (call))

int main(void) {
    Random stream = random_stream(1, RANDOM_DATA, 0, 0), *r = &stream;
    LaneRandom lanes = lane_random_stream(1, RANDOM_DATA, 0, 0);
    for (int i = 0; i < VECTORS; i++)
        in[i] = 20 * lane_random_uniform(&lanes);
    COMPARE(exp);
    COMPARE(expm1);
    COMPARE(log);
    COMPARE(log1p);
    COMPARE(tanh);
    COMPARE(lgamma);
    TIME("lane_digamma", WIDTH, out[i] = lane_digamma(in[i]));
    TIME("bulk normals, 128", NORMALS, fill_share_of_normals(stream, drawn, 1, NORMALS, 0, 1));
    TIME("bulk normals, 20", 20, fill_share_of_normals(stream, drawn, 1, 20, 0, 1));
    TIME("lane_random_normal", WIDTH, out[i] = lane_random_normal(&lanes));
    TIME("lane_random_gamma", WIDTH, out[i] = lane_random_gamma(&lanes, 1 + in[i]));
    VARIATE(random_uniform(r));
    VARIATE(random_normal(r));
    VARIATE(random_gamma(r, 2.5));
    VARIATE(random_poisson(r, 30));
    VARIATE(random_binomial(r, 45, 0.27));
    return 0;
}
