/* Two linked programs and three CPUs in one process. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "oven.h"
#include "tank.h"

int main(void) {
    StlcProgram *tank = tank_program(), *oven = oven_program();
    StlcCpu *first = stlc_cpu_create(tank, 10000), *second = stlc_cpu_create(tank, 10000);
    StlcCpu *heater = stlc_cpu_create(oven, 10000);
    stlc_program_destroy(tank);
    assert(!stlc_restart(first, false) && !stlc_restart(second, true) && !stlc_restart(heater, false));

    StlcTag start;
    assert(stlc_find_tag(first, "start", &start) == STLC_OK && stlc_set(first, start, 1) == STLC_OK);
    StlcTag word = {STLC_FLAGS, 0, 900, 0, 16};
    assert(stlc_set(first, start, 2) == STLC_ERROR && stlc_set(first, word, 70000) == STLC_ERROR);
    assert(stlc_set(first, word, (uint32_t)-32768) == STLC_OK && stlc_get(first, word) == 0x8000);
    assert(stlc_scan(first) == STLC_OK && stlc_scan(second) == STLC_OK);
    assert(tank_read_Pump(first) && !tank_read_Pump(second));

    size_t length = stlc_save(first, NULL, 0);
    uint8_t *state = malloc(length), terminals;
    assert(stlc_save(first, state, length) == length && stlc_restore(second, state, length) == STLC_OK);
    assert(stlc_read(second, (StlcTag){STLC_OUTPUT_TERMINALS, 0, 0, 0, 8}, &terminals) == STLC_OK && terminals == 1);
    assert(stlc_scan_at(second, 600000000) == STLC_OK && tank_read_Alarm(second));
    assert(stlc_restore(heater, state, length) == STLC_ERROR);

    assert(stlc_scan_at(heater, 600000000) == STLC_OK && abs((int)oven_read_Loop_Temperature(heater) - 180) < 2);
    assert(stlc_find_tag(heater, "Pump", &start) == STLC_ERROR && strstr(stlc_last_error(), "Pump"));
    assert(stlc_scan(NULL) == STLC_ERROR && !stlc_program_load(state, length) && !stlc_last_fault(heater));
}
