#include "host/cli/shared_options.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "host/cli/progress.h"

static const char DEVICES[] = "auto|cpu|cuda";

const char *device_kind_name(kc_device_kind kind) { return choice_name(DEVICES, kind); }

// A number and a unit, such as 512M or 1.5GB.
static kc_status read_size(Cli *cli G_GNUC_UNUSED, const char *text, void *value, kc_error *error) {
    static const char UNITS[] = "KMGT";
    char *end = NULL;
    const double number = g_ascii_strtod(text, &end);
    const char *unit = *end ? strchr(UNITS, g_ascii_toupper(*end)) : NULL;
    const double bytes = unit ? number * pow(1000, (double)(unit - UNITS + 1)) : 0;
    if (!(bytes >= 1 && bytes < 0x1p63) || (end[1] && g_ascii_strcasecmp(end + 1, "B") != 0))
        return FAIL(error, KC_BAD_OPTION, "'%s' is not a size such as 500M or 4G", text);
    *(uint64_t *)value = (uint64_t)bytes;
    return KC_OK;
}

void option_device(Cli *cli, kc_device_options *device) {
    option_choice(cli, "device", DEVICES, (int *)&device->kind,
                  "Where to run (default: auto, the device that should finish first)");
    option_count(cli, "threads", 1, &device->threads,
                 "CPU threads, which never change the results (default: every core)");
    option_custom(cli, "memory", "SIZE", read_size, &device->memory_bytes,
                  "A budget of the device's memory, such as 4G (default: all that may be used)");
}

static kc_status read_seed(Cli *cli G_GNUC_UNUSED, const char *text, void *value, kc_error *error) {
    guint64 seed = 0;
    if (!g_ascii_string_to_unsigned(text, 10, 0, UINT64_MAX, &seed, NULL))
        return FAIL(error, KC_BAD_OPTION, "'%s' is not a whole number from 0 to %" PRIu64, text,
                    UINT64_MAX);
    *(uint64_t *)value = seed;
    return KC_OK;
}

void option_seed(Cli *cli, uint64_t *seed) {
    option_custom(cli, "seed", "N", read_seed, seed,
                  "Fixes the random numbers (default: a fresh seed, which is reported)");
}

void option_json(Cli *cli, bool *json) {
    option_flag(cli, "json", json, "Print one JSON object instead of text");
}

void option_chains(Cli *cli, kc_chain_options *chains) {
    options_heading(cli, "Chains");
    option_count(cli, "chains", 1, &chains->chains,
                 "How many (default: dozens on a CPU, thousands on a GPU)");
    option_count(cli, "warmup", 0, &chains->warmup,
                 "Iterations a chain before any is kept (default: automatic)");
    option_count(cli, "draws", 1, &chains->draws,
                 "Iterations a chain after warm-up (default: fewer, the more chains)");
    option_count(cli, "thin", 1, &chains->thin, "Keep every Nth of those (default: 1)");
    option_seed(cli, &chains->seed);
    option_device(cli, &chains->device);
    chains->progress = progress_bar();
}
