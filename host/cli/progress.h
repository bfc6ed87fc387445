// The progress bar and Ctrl-C, which both work through the library's progress callback.
#ifndef KILOCHAIN_CLI_PROGRESS_H
#define KILOCHAIN_CLI_PROGRESS_H

#include "kilochain.h"

// Draws on standard error if that is a terminal, and stops the work after Ctrl-C.
kc_progress progress_bar(void);

// The same, for work that follows a Ctrl-C.
kc_progress progress_bar_after_interrupt(void);

// Wipes the bar. Call it before printing anything.
void progress_clear(void);

// The first Ctrl-C or SIGTERM then asks the work to stop, and a second ends the program at once.
void progress_catch_interrupts(void);
bool progress_was_interrupted(void);

#endif
