#include "kernel.h"

struct monitor { uint8_t limit[2], alarms[2], level[64][2], over[64][2]; };

static void run(struct monitor *own) {
    set_int(own->alarms, 0);
    for (int i = 0; i < 64; i++) {
        int16_t level = get_int(own->level[i]);
        level += (int16_t)(get_int(inputs + 2 * i) / 2 - level) / 10;
        set_int(own->level[i], level);
        set_int(own->over[i], level > get_int(own->limit) ? get_int(own->over[i]) + 1 : 0);
        if (get_int(own->over[i]) >= 10) set_int(own->alarms, get_int(own->alarms) + 1);
    }
}

void scan(void) {
    struct monitor *monitor = (struct monitor *)db;
    set_int(monitor->limit, 4000);
    run(monitor);
    set_int(outputs, get_int(monitor->alarms));
}
