// The modules that the library loads at run time, from the folder beside it. One in the folder that
// $KILOCHAIN_MODULES names comes first.
#ifndef KILOCHAIN_DEVICE_MODULES_H
#define KILOCHAIN_DEVICE_MODULES_H

// The path of the module of this name, whether or not it was built.
char *module_path(const char *name);

#endif
