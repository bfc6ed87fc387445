#include "host/forecast/losses.h"

#include <math.h>
#include <stdbool.h>

#include "host/base/decimal.h"

enum { STEP_DIGITS = 15, LOSS_DIGITS = 6 };

void loss_curve_add(LossCurve *curve, double step, double loss) {
    const bool is_near = curve->count > 0 && step < curve->steps[curve->count - 1] + curve->spacing;
    if (is_near || !isfinite(step) || !isfinite(loss))
        return;
    if (curve->count == MOST_LOSSES) {
        curve->count /= 2;
        curve->spacing = floor(step / curve->count);
        for (int i = 0; i < curve->count; i++) {
            curve->steps[i] = curve->steps[2 * i];
            curve->losses[i] = curve->losses[2 * i];
        }
    }
    curve->steps[curve->count] = step;
    curve->losses[curve->count++] = loss;
}

char *loss_curve_text(const LossCurve *curve) {
    GString *text = g_string_new(NULL);
    for (int i = 0; i < curve->count; i++) {
        g_string_append(text, i > 0 ? "," : "");
        decimal_append(text, curve->steps[i], STEP_DIGITS);
        g_string_append_c(text, ',');
        decimal_append(text, curve->losses[i], LOSS_DIGITS);
    }
    return g_string_free(text, FALSE);
}

void loss_curve_read(LossCurve *curve, const char *text) {
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    for (char **word = words; word[0] && word[1]; word += 2)
        loss_curve_add(curve, g_ascii_strtod(word[0], NULL), g_ascii_strtod(word[1], NULL));
}
