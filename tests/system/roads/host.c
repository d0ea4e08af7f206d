/* Reads lines of "scan tag bits" and plays them, by scans or by its own clock. Then it prints the memory. */
#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "plant.h"

static void show(StlcCpu *cpu, uint16_t area, uint32_t length) {
    uint8_t bytes[64];
    assert(stlc_read(cpu, (StlcTag){area, 1, 0, 0, 8 * length}, bytes) == STLC_OK);
    for (uint32_t n = 0; n < length; n++) printf("%02x", bytes[n]);
    printf("\n");
}

int main(int count, char **arguments) {
    int scans = atoi(arguments[1]), due;
    bool has_own_clock = !strcmp(arguments[2], "clock");
    StlcCpu *cpu = count > 3 ? stlc_cpu_create_with(stlc_program(), arguments[3]) : stlc_cpu_create(stlc_program(), 0);
    if (!cpu) return puts(stlc_last_error()), 1;
    assert(stlc_start(cpu) == STLC_OK);
    char name[64];
    unsigned bits;
    bool has_row = scanf("%d %63s %u", &due, name, &bits) == 3;
    for (int scan = 0; scan < scans; scan++) {
        for (; has_row && due == scan; has_row = scanf("%d %63s %u", &due, name, &bits) == 3) {
            StlcTag tag;
            assert(stlc_find_tag(cpu, name, &tag) == STLC_OK && stlc_set(cpu, tag, bits) == STLC_OK);
        }
        if (has_own_clock)
            assert(!stlc_scan_at(cpu, scan * 20000) && !stlc_advance_to(cpu, (scan + 1) * 20000));
        else
            assert(stlc_scan(cpu) == STLC_OK);
    }
    show(cpu, STLC_OUTPUTS, 4);
    show(cpu, STLC_FLAGS, 24);
    show(cpu, STLC_DATA_BLOCK, 22);
}
