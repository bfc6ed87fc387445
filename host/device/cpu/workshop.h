// A private folder in $TMPDIR for one run of the C compiler.
//
// Its owner holds a lock on it, which ends with the process. So a folder that has files and no lock
// was left by a run that was killed, and the next workshop to open removes it.
#ifndef KILOCHAIN_DEVICE_CPU_WORKSHOP_H
#define KILOCHAIN_DEVICE_CPU_WORKSHOP_H

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *folder;
    char *source, *image; // The paths of the compiler's input and output.
    int lock;
} Workshop;

// Makes the folder, with the source in it.
bool workshop_open(Workshop *workshop, const char *source, GError **failure);

// Removes it. One that is all zeros has nothing to remove.
void workshop_clear(Workshop *workshop);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Workshop, workshop_clear)

#endif
