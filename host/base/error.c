#include "host/base/error.h"

#include <string.h>

void make_printable(char *text) {
    while (*text) {
        const gunichar code = g_utf8_get_char_validated(text, -1);
        if (g_unichar_validate(code) && (!g_unichar_iscntrl(code) || code == '\n' || code == '\t'))
            text = g_utf8_next_char(text);
        else
            *text++ = '?';
    }
}

void error_set(kc_error *error, kc_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error->status = status;
    g_vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    make_printable(error->message);
}

kc_status require_pointers(const char *function, const char *names, const void *const *pointers,
                           kc_error *error) {
    for (; *names; pointers++) {
        const size_t length = strcspn(names, ",");
        if (!*pointers)
            return FAIL(error, KC_BAD_OPTION, "%s: %.*s is NULL", function, (int)length, names);
        names += length + strspn(names + length, ", ");
    }
    return KC_OK;
}

kc_status progress_report(const kc_progress *progress, const char *phase, double done,
                          kc_error *error) {
    if (progress && progress->report && !progress->report(progress->context, phase, done))
        return FAIL(error, KC_INTERRUPTED, "interrupted during %s", phase);
    return KC_OK;
}
