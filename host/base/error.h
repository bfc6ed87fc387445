// Failing with a message.
#ifndef KILOCHAIN_BASE_ERROR_H
#define KILOCHAIN_BASE_ERROR_H

#include <glib.h>

#include "kilochain/core.h"

// Returns from the calling function unless the call succeeds.
#define TRY(call)                                                                                  \
    do {                                                                                           \
        const kc_status try_status = (call);                                                       \
        if (try_status != KC_OK)                                                                   \
            return try_status;                                                                     \
    } while (0)

// Fills the error and yields the status. A macro, so that analysers see that it is not KC_OK.
#define FAIL(error, status, ...) (error_set(error, status, __VA_ARGS__), (status))

// Messages quote users' text, which must not steer a terminal. This puts ? for each byte that is
// not UTF-8, and for each control character but a newline or a tab.
void make_printable(char *text);

void error_set(kc_error *error, kc_status status, const char *format, ...) G_GNUC_PRINTF(3, 4);

// Opens a public function: fails if one of the listed pointers is NULL, and lets `error` be NULL.
#define REQUIRE(error, ...)                                                                        \
    kc_error unheard_error;                                                                        \
    (error) = (error) ? (error) : &unheard_error;                                                  \
    TRY(require_pointers(__func__, #__VA_ARGS__, (const void *const[]){__VA_ARGS__}, error))

// `names` lists the pointers, with commas between.
kc_status require_pointers(const char *function, const char *names, const void *const *pointers,
                           kc_error *error);

// Tells the caller's callback how far a phase has come; KC_INTERRUPTED if it asks to stop.
// There may be none.
kc_status progress_report(const kc_progress *progress, const char *phase, double done,
                          kc_error *error);

#endif
