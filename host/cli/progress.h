// The library's progress callback: it draws a bar, and passes Ctrl-C on to the work.
#ifndef KILOCHAIN_CLI_PROGRESS_H
#define KILOCHAIN_CLI_PROGRESS_H

#include "kilochain.h"

// Draws on standard error if that is a terminal, and stops the work after Ctrl-C.
kc_progress progress_bar(void);

// The same, for work that follows a Ctrl-C.
kc_progress progress_bar_after_interrupt(void);

// Wipes the bar. Call it before printing anything.
void progress_clear(void);

// The draws that are about to be made go to no output, so Ctrl-C must wait for their summary.
void progress_expect_unstored_draws(void);

// Whether an interrupted run has tried to write its last checkpoint.
bool progress_reached_saving(void);

#endif
