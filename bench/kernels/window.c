#include "kernel.h"

void scan(void) {
    int16_t newer = get_int(flags) + get_int(inputs + 2), peak = newer;
    int32_t sum = 0;
    set_int(flags, newer);
    for (int n = 0, length = inputs[0] + 200; n < length; n++) {
        int16_t sample = get_int(db + 2 * n);
        set_int(db + 2 * n, newer);
        newer = sample;
        sum += sample;
        if (sample > peak) peak = sample;
    }
    set_dword(outputs, sum);
    set_int(outputs + 4, peak);
}
