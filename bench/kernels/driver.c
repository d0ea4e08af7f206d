/* Runs one kernel as STL and as C on the same inputs, checks that they agree, and prints each one's ns for a scan.
   The argument says for how many scans the inputs stay the same. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "kernel.h"
#include "plant.h"

enum { PATTERNS = 256, ROUNDS = 31 };

uint8_t inputs[IO_BYTES], outputs[IO_BYTES], flags[IO_BYTES], db[DB_BYTES];
uint8_t patterns[PATTERNS][IO_BYTES], output_terminals[IO_BYTES];
uint32_t now_ms;
static int scans_per_pattern;

static double now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

static void run_stl(StlcCpu *cpu, const uint8_t *pattern) {
    stlc_write(cpu, (StlcTag){STLC_INPUT_TERMINALS, 0, 0, 0, 8 * IO_BYTES}, pattern);
    for (int n = 0; n < scans_per_pattern; n++)
        if (stlc_scan(cpu) != STLC_OK) exit(3);
}

static void run_c(const uint8_t *pattern) {
    for (int n = 0; n < scans_per_pattern; n++, now_ms += 10) {
        memcpy(inputs, pattern, IO_BYTES);
        scan();
        memcpy(output_terminals, outputs, IO_BYTES);
    }
}

static bool agrees(StlcCpu *cpu, uint16_t area, const uint8_t *own, uint32_t length) {
    uint8_t other[DB_BYTES];
    return stlc_read(cpu, (StlcTag){area, 1, 0, 0, 8 * length}, other) == STLC_OK && !memcmp(own, other, length);
}

int main(int count, char **arguments) {
    if (count != 2 || (scans_per_pattern = atoi(arguments[1])) < 1) return 2;
    StlcCpu *cpu = stlc_cpu_create(stlc_program(), 10000);
    StlcTag whole = {0};
    stlc_restart(cpu, true);
    stlc_find_tag(cpu, "DB1", &whole);
    for (int n = 0; n < PATTERNS * IO_BYTES; n++) patterns[n / IO_BYTES][n % IO_BYTES] = rand();
    for (int n = 0; n < PATTERNS; n++) {
        run_stl(cpu, patterns[n]);
        run_c(patterns[n]);
        if (!agrees(cpu, STLC_OUTPUTS, outputs, IO_BYTES) || !agrees(cpu, STLC_FLAGS, flags, IO_BYTES) ||
            (whole.bits && !agrees(cpu, STLC_DATA_BLOCK, db, whole.bits / 8))) {
            fprintf(stderr, "STL and C differ after pattern %d\n", n);
            return 1;
        }
    }
    double best_stl = 1e18, best_c = 1e18;
    for (int round = 0; round < ROUNDS; round++) {
        double start = now_ns();
        for (int n = 0; n < PATTERNS; n++) run_stl(cpu, patterns[n]);
        double middle = now_ns();
        for (int n = 0; n < PATTERNS; n++) run_c(patterns[n]);
        double end = now_ns();
        if (middle - start < best_stl) best_stl = middle - start;
        if (end - middle < best_c) best_c = end - middle;
    }
    printf("%f %f\n", best_stl / (PATTERNS * scans_per_pattern), best_c / (PATTERNS * scans_per_pattern));
}
