// The options that several commands take.
#ifndef KILOCHAIN_CLI_SHARED_OPTIONS_H
#define KILOCHAIN_CLI_SHARED_OPTIONS_H

#include "host/cli/options.h"

// --device, --threads and --memory.
void option_device(Cli *cli, kc_device_options *device);

void option_seed(Cli *cli, uint64_t *seed);
void option_json(Cli *cli, bool *json);

// --chains, --warmup, --draws, --thin, --seed and the device, under their own heading. It also
// connects the progress bar and Ctrl-C.
void option_chains(Cli *cli, kc_chain_options *chains);

// As --device spells it.
const char *device_kind_name(kc_device_kind kind);

#endif
