/* A tank in C around the compiled program. docs/embedding.md shows how to build it. */
#include <stdio.h>

#include "plant.h"

int main(void) {
    StlcProgram *program = stlc_program();
    StlcCpu *cpu = stlc_cpu_create(program, 0);
    if (stlc_start(cpu) != STLC_OK) {
        fprintf(stderr, "%s\n", stlc_last_error());
        return 1;
    }
    double litres = 0;
    int scans = 0;
    stlc_write_Start(cpu, true);
    do {
        stlc_write_Level(cpu, (int16_t)(litres / 2000 * 27648));
        stlc_write_High_level(cpu, litres > 1800);
        if (stlc_scan(cpu) != STLC_OK) {
            fprintf(stderr, "%s\n", stlc_last_fault(cpu));
            return 3;
        }
        stlc_write_Start(cpu, false);
        litres += 0.2; /* 20 litres a second */
        scans++;
    } while (stlc_read_Pump(cpu));
    printf("The pump stopped at %.0f litres, after %.0f s\n", stlc_read_Litres(cpu), scans / 100.0);
    stlc_cpu_destroy(cpu);
    stlc_program_destroy(program);
}
