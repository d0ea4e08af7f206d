/* The stlc runtime. Written by cbindgen from capi/src. */

#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define STLC_OK 0

/**
 * The call was wrong. See stlc_last_error.
 */
#define STLC_ERROR 1

/**
 * A fault stopped the CPU. See stlc_last_fault.
 */
#define STLC_FAULT 3

/**
 * The program stopped the CPU with SFC 46.
 */
#define STLC_STOPPED 4

/**
 * A write to an input goes to its terminal too, and so stays.
 */
#define STLC_INPUTS 0

#define STLC_OUTPUTS 1

#define STLC_FLAGS 2

#define STLC_DATA_BLOCK 3

#define STLC_INPUT_TERMINALS 4

#define STLC_OUTPUT_TERMINALS 5

/**
 * One CPU. Only one thread may use it at a time.
 */
typedef struct StlcCpu StlcCpu;

/**
 * A loaded program, which any number of CPUs and threads can share.
 */
typedef struct StlcProgram StlcProgram;

/**
 * Some bits of a CPU's memory.
 */
typedef struct StlcTag {
  uint16_t area;
  uint16_t data_block;
  uint16_t byte;
  uint16_t bit;
  /**
   * 1, 8, 16 or 32 for stlc_get and stlc_set. Any multiple of 8 for stlc_read and stlc_write.
   */
  uint32_t bits;
} StlcTag;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Why this thread's last failed call failed. It is valid until the next one.
 */
const char *stlc_last_error(void);

/**
 * Loads the contents of a file that `stlc build` wrote. NULL on an error.
 *
 * # Safety
 * `bytes` points to `length` bytes.
 */
struct StlcProgram *stlc_program_load(const uint8_t *bytes, size_t length);

/**
 * The program of an object that is linked in. NULL on an error.
 *
 * # Safety
 * The arguments are the two symbols of one object that `stlc build` wrote.
 */
struct StlcProgram *stlc_program_linked(uint32_t (*run)(uint8_t*, uint32_t), const uint8_t *image);

/**
 * CPUs that were made from it go on working.
 */
void stlc_program_destroy(struct StlcProgram *program);

/**
 * A CPU in STOP, with the settings that the program was built with. A cycle time other than 0
 * replaces theirs. NULL on an error.
 */
struct StlcCpu *stlc_cpu_create(const struct StlcProgram *program, uint64_t cycle_time_us);

void stlc_cpu_destroy(struct StlcCpu *cpu);

/**
 * Goes to RUN, with the kind of restart that the settings name.
 */
int32_t stlc_start(struct StlcCpu *cpu);

/**
 * Runs the startup OB, and goes to RUN.
 */
int32_t stlc_restart(struct StlcCpu *cpu, bool is_cold);

/**
 * One scan in virtual time. In STOP only the clock moves.
 */
int32_t stlc_scan(struct StlcCpu *cpu);

/**
 * Runs the interrupts that are due before a time of your own clock. Call it before you write that
 * time's inputs and call stlc_scan_at, so that no earlier interrupt sees them.
 */
int32_t stlc_advance_to(struct StlcCpu *cpu, uint64_t time_us);

/**
 * One scan at a time of your own clock, counted from the CPU's creation. The CPU's clock never goes back.
 */
int32_t stlc_scan_at(struct StlcCpu *cpu,
                     uint64_t time_us);

/**
 * Sets what SFC 1 reads, in milliseconds since 1970.
 */
int32_t stlc_set_date(struct StlcCpu *cpu, int64_t unix_ms);

/**
 * Why and where the CPU last stopped, or NULL. It is valid until the CPU next runs or is destroyed.
 */
const char *stlc_last_fault(const struct StlcCpu *cpu);

/**
 * How many errors the error OBs have taken.
 */
uint64_t stlc_survived_errors(const struct StlcCpu *cpu);

/**
 * Gives the size of the CPU's whole state, and writes it if it fits. 0 on an error.
 *
 * # Safety
 * `buffer` is NULL, or has room for `capacity` bytes.
 */
size_t stlc_save(const struct StlcCpu *cpu, uint8_t *buffer, size_t capacity);

/**
 * Takes what stlc_save wrote for a CPU of the same built program.
 *
 * # Safety
 * `state` points to `length` bytes.
 */
int32_t stlc_restore(struct StlcCpu *cpu, const uint8_t *state, size_t length);

/**
 * Finds anything in I, Q, M, P or a data block that STL can name, such as `"Recipe".speed[2]`.
 *
 * # Safety
 * `name` is NULL, or a string in UTF-8.
 */
int32_t stlc_find_tag(const struct StlcCpu *cpu, const char *name, struct StlcTag *found);

/**
 * In the host's byte order. 0 on an error.
 */
uint32_t stlc_get(const struct StlcCpu *cpu, struct StlcTag tag);

/**
 * Writes plain bits, whatever type is declared. They must fit the tag, signed or unsigned.
 */
int32_t stlc_set(struct StlcCpu *cpu, struct StlcTag tag, uint32_t value);

float stlc_get_real(const struct StlcCpu *cpu, struct StlcTag tag);

/**
 * Writes the bits of a REAL, whatever type is declared.
 */
int32_t stlc_set_real(struct StlcCpu *cpu, struct StlcTag tag, float value);

/**
 * Copies the bytes as the CPU holds them, which is big-endian.
 *
 * # Safety
 * `buffer` has room for `tag.bits / 8` bytes.
 */
int32_t stlc_read(const struct StlcCpu *cpu, struct StlcTag tag, uint8_t *buffer);

/**
 * # Safety
 * `bytes` points to `tag.bits / 8` bytes.
 */
int32_t stlc_write(struct StlcCpu *cpu, struct StlcTag tag, const uint8_t *bytes);

/**
 * A CPU in STOP. `settings` is the text of an stlc.toml, such as "clock-byte = 100", which wins over what
 * the program was built with. A setting that would need compiling is refused. NULL on an error.
 *
 * # Safety
 * `settings` is NULL, or a string in UTF-8.
 */
struct StlcCpu *stlc_cpu_create_with(const struct StlcProgram *program,
                                     const char *settings);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus
