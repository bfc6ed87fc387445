// Ctrl-C and SIGTERM. The first asks the work to stop, and a second ends the program at once.
//
// Some work cannot be asked: a read that blocks, NVRTC, one endless step, a wait for another rank.
// If the program is still there most of a second later, it leaves as if it had been killed, which
// every output is built to survive. It stays only while that would lose draws.
#ifndef KILOCHAIN_CLI_INTERRUPT_H
#define KILOCHAIN_CLI_INTERRUPT_H

#include <stdbool.h>

enum { EXIT_INTERRUPTED = 130 };

void interrupt_catch(void);
bool interrupt_has_come(void);

// Says whether there are draws that only waiting can keep.
void interrupt_set_patient(bool is_patient);

// The user has been told all. What remains is to exit, which may yet wait for a rank that is stuck.
void interrupt_set_reported(void);

#endif
